/* Draws a buffer frame as a point cloud. */
#ifndef FRAMEPASS_VIEW_POINTS_H
#define FRAMEPASS_VIEW_POINTS_H

#include "view/glow.h"

typedef struct point_painter {
    GLuint programs[2]; /* By style. */
    glow glow;
} point_painter;

/* `target` is bound, and for solid points has a depth buffer. */
fpass_status points_paint(point_painter *self, const fpass_frame *frame,
                          const fpass_view_scene *scene, const canvas *target);

#endif
