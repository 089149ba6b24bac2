/* The doctor's report as text for people. */
#include "doctor/doctor.h"

#include <string.h>

static const char *text_of(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static const char *or_unknown(const char *text) {
    return text ? text : "unknown";
}

static void print_gl(FILE *out, const json_t *gl) {
    (void)fprintf(out, "OpenGL\n");
    if (!text_of(gl, "context")) {
        (void)fprintf(out, "  none: %s\n", or_unknown(text_of(gl, "reason")));
        return;
    }
    (void)fprintf(out, "  %-10s%s (%s)\n%12s%s, %s\n", "gl", or_unknown(text_of(gl, "renderer")),
                  text_of(gl, "context"), "", or_unknown(text_of(gl, "vendor")),
                  or_unknown(text_of(gl, "version")));
    if (text_of(gl, "uuid")) {
        (void)fprintf(out, "%12sUUID %s\n", "", text_of(gl, "uuid"));
    }
    if (text_of(gl, "reason")) {
        (void)fprintf(out, "%12sno window: %s\n", "", text_of(gl, "reason"));
    }
}

static void print_devices(FILE *out, const char *title, const json_t *api) {
    (void)fprintf(out, "%s\n", title);
    if (text_of(api, "reason")) {
        (void)fprintf(out, "  none: %s\n", text_of(api, "reason"));
    }
    size_t index = 0;
    json_t *device = NULL;
    json_array_foreach(json_object_get(api, "devices"), index, device) {
        bool draws = json_is_true(json_object_get(device, "draws"));
        (void)fprintf(out, "  %-10s%s (%s)\n", text_of(device, "id"),
                      or_unknown(text_of(device, "name")),
                      draws ? "draws this context" : "does not draw this context");
        if (text_of(device, "uuid")) {
            (void)fprintf(out, "%12sUUID %s\n", "", text_of(device, "uuid"));
        }
        if (text_of(device, "reason")) {
            (void)fprintf(out, "%12sdoes not open: %s\n", "", text_of(device, "reason"));
        }
    }
}

/* A pair's line names the route and the sides already. */
static const char *without_preamble(const char *reason) {
    const char *preamble = strstr(reason, " cannot join ");
    const char *end = preamble ? strstr(preamble, ": ") : NULL;
    return end ? end + 2 : reason;
}

/* `notes` maps each different reason to its number, so that it is printed once. */
static void print_pair(FILE *out, const json_t *pair, json_t *notes) {
    (void)fprintf(out, "  %-9s-> %-10s", text_of(pair, "writer"), text_of(pair, "reader"));
    const char *gap = "";
    size_t index = 0;
    json_t *route = NULL;
    json_array_foreach(json_object_get(pair, "routes"), index, route) {
        (void)fprintf(out, "%s%s ", gap, text_of(route, "route"));
        gap = ", ";
        if (json_is_true(json_object_get(route, "works"))) {
            (void)fprintf(out, "works");
            continue;
        }
        const char *reason = without_preamble(or_unknown(text_of(route, "reason")));
        if (!json_object_get(notes, reason)) {
            json_object_set_new(notes, reason,
                                json_integer((json_int_t)json_object_size(notes) + 1));
        }
        (void)fprintf(out, "no [%d]", (int)json_integer_value(json_object_get(notes, reason)));
    }
    (void)fprintf(out, "\n");
}

static bool is_route(const char *name) {
    uint32_t index = 0;
    while (fpass_route_name(index) && strcmp(fpass_route_name(index), name) != 0) {
        index++;
    }
    return fpass_route_name(index) != NULL;
}

static void print_forced_route(FILE *out, const char *forced) {
    if (!forced || !forced[0] || strcmp(forced, "auto") == 0) {
        return;
    }
    (void)fprintf(out,
                  is_route(forced)
                      ? "  FRAMEPASS_ROUTE is set: channels with GL use '%s', or fail.\n"
                      : "  FRAMEPASS_ROUTE is '%s', which is no route, so channels with GL fail; "
                        "unset it.\n",
                  forced);
}

static void print_routes(FILE *out, const json_t *report) {
    (void)fprintf(out, "\nRoutes, fastest first; each was tried with real frames\n");
    const json_t *pairs = json_object_get(report, "pairs");
    if (json_array_size(pairs) == 0) {
        (void)fprintf(out, "  none: the CPU has nothing to pair with\n");
    }
    json_t *notes = json_object();
    size_t index = 0;
    json_t *value = NULL;
    json_array_foreach(pairs, index, value) {
        print_pair(out, value, notes);
    }
    const char *reason = NULL;
    json_object_foreach(notes, reason, value) {
        (void)fprintf(out, "  [%d] %s\n", (int)json_integer_value(value), reason);
    }
    json_decref(notes);
    print_forced_route(out, text_of(report, "forced_route"));
}

void doctor_print(FILE *out, const json_t *report) {
    print_gl(out, json_object_get(report, "gl"));
    print_devices(out, "CUDA", json_object_get(report, "cuda"));
    print_devices(out, "OpenCL", json_object_get(report, "opencl"));
    print_routes(out, report);
    (void)fprintf(out, "\nLong kernels\n  %s\n",
                  or_unknown(text_of(json_object_get(report, "time_slicing"), "verdict")));
}
