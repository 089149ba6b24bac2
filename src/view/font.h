/* A bitmap font of printable ASCII. */
#ifndef FRAMEPASS_VIEW_FONT_H
#define FRAMEPASS_VIEW_FONT_H

#include <stdbool.h>

/* The last two rows are for descenders. */
enum { GLYPH_WIDTH = 5, GLYPH_HEIGHT = 9 };

/* `character` is from ' ' to '~', and y counts from the top. */
bool font_has_ink(char character, int x, int y);

#endif
