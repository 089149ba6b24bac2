/* The camera that looks at points. */
#ifndef FRAMEPASS_VIEW_SCENE_H
#define FRAMEPASS_VIEW_SCENE_H

#include "view/error.h"

/* Fills the scene's gaps with defaults, and checks it. */
fpass_status scene_complete(fpass_view_scene *scene);

/* Follows a drag of so many pixels, and so many notches of the wheel. */
void scene_steer(fpass_view_scene *scene, float drag_x, float drag_y, float wheel);

/* Four rows that take (x, y, z, 1), relative to the centre, to GL's clip space. There, w is the
 * depth in units of the camera's distance. */
void scene_projection(const fpass_view_scene *scene, float aspect, float rows[4][4]);

#endif
