/* Picks the five fields around the one to show, and runs a method on each plane. */
#include "kernels/deinterlace.h"
#include "kernels/deinterlace/fields.h"
#include "kernels/error.h"
#include "kernels/layout.h"

#include <stdlib.h>
#include <string.h>

extern const kernel_code bob_8_code, bob_16_code, adaptive_8_code, adaptive_16_code;

static const struct method {
    const char *name;
    const kernel_code *code[2]; /* For samples of one byte, and of two. */
} methods[DEINTERLACE_METHODS] = {
    [DEINTERLACE_OFF] = {"off", {NULL, NULL}},
    [DEINTERLACE_BOB] = {"bob", {&bob_8_code, &bob_16_code}},
    [DEINTERLACE_ADAPTIVE] = {"adaptive", {&adaptive_8_code, &adaptive_16_code}},
    [DEINTERLACE_NEURAL] = {"neural", {NULL, NULL}},
};

struct deinterlacer {
    compute *device;
};

const char *deinterlace_method_name(deinterlace_method method) {
    return methods[method].name;
}

bool deinterlace_method_parse(const char *name, deinterlace_method *method) {
    for (deinterlace_method each = 0; each < DEINTERLACE_METHODS; each++) {
        if (strcmp(name, methods[each].name) == 0) {
            *method = each;
            return true;
        }
    }
    return false;
}

deinterlace_method deinterlace_default_method(const compute *device) {
    (void)device;
    return DEINTERLACE_ADAPTIVE;
}

fpass_status deinterlacer_create(compute *device, deinterlacer **created) {
    *created = calloc(1, sizeof **created);
    if (!*created) {
        return COMPUTE_NO_MEMORY();
    }
    (*created)->device = device;
    return FPASS_OK;
}

void deinterlacer_destroy(deinterlacer **destroyed) {
    free(*destroyed);
    *destroyed = NULL;
}

static fpass_status load(deinterlacer *self, deinterlace_method method, uint32_t sample_bytes,
                         compute_kernel **kernel) {
    if (method == DEINTERLACE_NEURAL) {
        return COMPUTE_FAIL(FPASS_ERROR_UNAVAILABLE, "this build has no neural deinterlacer");
    }
    return compute_load(self->device, methods[method].code[sample_bytes > 1], kernel);
}

fpass_status deinterlacer_prepare(deinterlacer *self, deinterlace_method method,
                                  fpass_format format) {
    fpass_format_info info = FPASS_INIT(fpass_format_info);
    COMPUTE_TRY(compute_relay(fpass_format_get_info(format, &info)));
    compute_kernel *kernel = NULL;
    return method == DEINTERLACE_OFF ? FPASS_OK : load(self, method, info.sample_bytes, &kernel);
}

/* Which frame holds each field. Time is mirrored where it has no neighbour. Returns false for a
 * frame with neither, in which nothing tells motion from detail. */
static bool choose_fields(const deinterlace_job *job, const fpass_frame *frames[FIELD_BUFFERS]) {
    const fpass_frame *current = job->current;
    const fpass_frame *previous = frames_alike(job->previous, current) ? job->previous : NULL;
    const fpass_frame *next = frames_alike(job->next, current) ? job->next : NULL;
    const fpass_frame *other = previous ? previous : next ? next : current;
    frames[FIELD_EARLIER] = other;
    frames[FIELD_BEFORE] = previous && !job->second_field ? previous : current;
    frames[FIELD_NOW] = current;
    frames[FIELD_AFTER] = next && job->second_field ? next : current;
    frames[FIELD_LATER] = next ? next : other;
    return previous || next;
}

fpass_status deinterlacer_run(deinterlacer *self, fpass_queue queue, const deinterlace_job *job,
                              const fpass_frame *output) {
    frame_layout layout;
    COMPUTE_TRY(frame_layout_of_picture(job->current, output, &layout));
    if (job->method == DEINTERLACE_OFF) {
        return compute_frame_copy(self->device, queue, output, job->current);
    }
    const fpass_frame *frames[FIELD_BUFFERS] = {[FIELD_OUTPUT] = output};
    deinterlace_method method = choose_fields(job, frames) ? job->method : DEINTERLACE_BOB;
    compute_kernel *kernel = NULL;
    COMPUTE_TRY(load(self, method, layout.format.sample_bytes, &kernel));
    for (uint32_t i = 0; i < layout.format.planes; i++) {
        field_args args = {.shape = layout.planes[i],
                           .given = job->bottom_first != job->second_field};
        compute_launch launch = {.width = (uint32_t)args.shape.width,
                                 .height = (uint32_t)(args.shape.height + 1) / 2,
                                 .margin = (uint32_t)(FIELD_REACH * args.shape.step),
                                 .args = &args};
        for (int field = 0; field < FIELD_BUFFERS; field++) {
            launch.buffers[field] = compute_plane_memory(&frames[field]->plane[i]);
            args.pitch[field] = (int32_t)frames[field]->plane[i].pitch;
        }
        /* A plane of one row has no fields to tell apart. */
        COMPUTE_TRY(args.shape.height > 1
                        ? compute_run(kernel, queue, &launch)
                        : compute_copy(self->device, queue, launch.buffers[FIELD_OUTPUT],
                                       launch.buffers[FIELD_NOW],
                                       (size_t)launch.width * layout.format.sample_bytes));
    }
    return FPASS_OK;
}
