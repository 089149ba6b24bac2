/* How an image should look, one pixel at a time and in doubles. */
#ifndef FRAMEPASS_TESTS_VIEW_REFERENCE_H
#define FRAMEPASS_TESTS_VIEW_REFERENCE_H

#include "view/stage.h"

/* From 0 to 255, where `right` and `down` go from 0 to 1 across the picture as it is shown. */
void reference_colour(const image *shown, double right, double down, double rgb[3]);

#endif
