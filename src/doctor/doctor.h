/* The examination behind `framepass doctor`. */
#ifndef FRAMEPASS_DOCTOR_DOCTOR_H
#define FRAMEPASS_DOCTOR_DOCTOR_H

#include "bench/trouble.h"

#include <framepass/framepass.h>

#include <jansson.h>
#include <stdio.h>

/* The OpenGL context to examine, which is current. */
typedef struct doctor_gl {
    fpass_endpoint *endpoint; /* NULL if there is none. */
    const char *why_not;      /* Why there is none, or why the display gave no window. */
    bool window;
} doctor_gl;

/* Lists the devices and tries every route. Gives what `--json` prints but for
 * `forced_route`, or NULL. */
json_t *doctor_examine(const doctor_gl *gl);
void doctor_print(FILE *out, const json_t *report);

/* Sends frames twice round a channel's ring by that route, and compares every byte. */
bool try_route(fpass_endpoint *writer, fpass_endpoint *reader, const char *route, trouble *t);

#endif
