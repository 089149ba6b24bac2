/* Light that adds up past white, and is then developed into a picture with a halo. */
#ifndef FRAMEPASS_VIEW_GLOW_H
#define FRAMEPASS_VIEW_GLOW_H

#include "view/gl.h"

enum { HALO_LEVELS = 4 };

typedef struct glow {
    canvas light, halo[HALO_LEVELS];
    GLuint blur, develop;
} glow;

/* Between these two, what is drawn is added as linear light. */
fpass_status glow_begin(glow *self, const canvas *target);
void glow_end(glow *self, const canvas *target);

#endif
