/* Text on a dark panel, in the top left corner. */
#ifndef FRAMEPASS_VIEW_OVERLAY_H
#define FRAMEPASS_VIEW_OVERLAY_H

#include "view/gl.h"

enum { OVERLAY_COLUMNS = 128, OVERLAY_LINES = 64 };

typedef struct overlay {
    char cells[OVERLAY_LINES][OVERLAY_COLUMNS]; /* Printable ASCII, or zero past a line's end. */
    int columns, lines;
    bool stale; /* The texture holds other text. */
    GLuint texture, program;
} overlay;

/* Needs no context. */
void overlay_set(overlay *self, const char *text);
/* Draws on the bound framebuffer, which has that size. */
fpass_status overlay_paint(overlay *self, GLsizei width, GLsizei height);

#endif
