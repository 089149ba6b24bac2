/* From a frame's samples to RGB. */
#ifndef FRAMEPASS_VIEW_COLOUR_H
#define FRAMEPASS_VIEW_COLOUR_H

#include "view/error.h"

/* Three rows of an affine map: red is rows[0] times (the three samples as GL gives them, 1). */
typedef struct colour_map {
    float rows[3][4];
} colour_map;

fpass_status colour_map_of(const fpass_frame *frame, const fpass_format_info *format,
                           colour_map *map);

#endif
