#include "doctor/doctor.h"

#include "bench/stall.h"

#include <string.h>

/* Well short of the two seconds after which a display's watchdog ends a kernel. */
enum { KERNEL_MS = 200 };

/* An open endpoint, and what the report calls it: "gl", "cpu", "cuda:0". */
typedef struct place {
    fpass_endpoint *endpoint;
    const char *id;
} place;

typedef struct examination {
    place gl, cpu;
    json_t *pairs;
    bool works;
    fpass_api drawing_api; /* Of a GPU that draws and computes; FPASS_API_CPU if there is none. */
} examination;

static json_t *uuid_text(const uint8_t uuid[16]) {
    static const uint8_t unknown[16];
    if (memcmp(uuid, unknown, sizeof unknown) == 0) {
        return NULL;
    }
    char text[40];
    size_t length = 0;
    for (int i = 0; i < 16; i++) {
        bool starts_group = i == 4 || i == 6 || i == 8 || i == 10;
        length += (size_t)snprintf(text + length, sizeof text - length, "%s%02x",
                                   starts_group ? "-" : "", uuid[i]);
    }
    return json_string(text);
}

/* Only pairs with GL have a choice of routes. */
static void try_direction(examination *e, place writer, place reader) {
    bool has_gl = writer.endpoint == e->gl.endpoint || reader.endpoint == e->gl.endpoint;
    json_t *routes = json_array();
    const char *best = NULL;
    const char *route = NULL;
    for (uint32_t i = 0; (route = fpass_route_name(i)); i++) {
        if (!has_gl && strcmp(route, "staged") != 0) {
            continue;
        }
        trouble t = {0};
        bool works = try_route(writer.endpoint, reader.endpoint, route, &t);
        best = works && !best ? route : best;
        json_array_append_new(routes, json_pack("{s:s, s:b, s:o?}", "route", route, "works", works,
                                                "reason", works ? NULL : json_string(t.why)));
    }
    e->works |= best != NULL;
    json_array_append_new(e->pairs, json_pack("{s:s, s:s, s:s?, s:o}", "writer", writer.id,
                                              "reader", reader.id, "best", best, "routes", routes));
}

static void try_pair(examination *e, place one, place other) {
    if (one.endpoint && other.endpoint) {
        try_direction(e, one, other);
        try_direction(e, other, one);
    }
}

static fpass_status open_device(fpass_api api, uint32_t index, fpass_endpoint **endpoint) {
    uint32_t number = FPASS_DEVICE(index);
    return api == FPASS_API_CUDA
               ? fpass_cuda_open(&FPASS_INIT(fpass_cuda_desc, .device = number), endpoint)
               : fpass_opencl_open(&FPASS_INIT(fpass_opencl_desc, .device = number), endpoint);
}

static json_t *examine_device(examination *e, fpass_api api, uint32_t index) {
    char id[32];
    (void)snprintf(id, sizeof id, "%s:%u", api_name(api), index);
    place here = {NULL, id};
    fpass_device_info info = FPASS_INIT(fpass_device_info);
    bool opened = fpass_device_get_info(api, index, e->gl.endpoint, &info) == FPASS_OK &&
                  open_device(api, index, &here.endpoint) == FPASS_OK;
    json_t *entry =
        json_pack("{s:s, s:i, s:o?, s:o?, s:b, s:b, s:o?}", "id", id, "index", index, "name",
                  json_string(info.name), "uuid", uuid_text(info.uuid), "gpu", info.is_gpu, "draws",
                  info.draws, "reason", opened ? NULL : json_string(fpass_last_error()));
    if (opened && info.draws && e->drawing_api == FPASS_API_CPU) {
        e->drawing_api = api;
    }
    try_pair(e, here, e->gl);
    try_pair(e, e->cpu, here);
    fpass_endpoint_destroy(&here.endpoint);
    return entry;
}

static json_t *examine_api(examination *e, fpass_api api) {
    uint32_t count = 0;
    bool found = fpass_device_count(api, &count) == FPASS_OK;
    json_t *why_not = found ? NULL : json_string(fpass_last_error());
    json_t *devices = json_array();
    for (uint32_t index = 0; index < count; index++) {
        json_array_append_new(devices, examine_device(e, api, index));
    }
    return json_pack("{s:o, s:o?}", "devices", devices, "reason", why_not);
}

static json_t *gl_text(const doctor_gl *gl, GLenum name) {
    return gl->endpoint ? json_string((const char *)glGetString(name)) : NULL;
}

static json_t *describe_gl(const doctor_gl *gl) {
    fpass_endpoint_info info = FPASS_INIT(fpass_endpoint_info);
    const char *context = NULL;
    if (gl->endpoint) {
        fpass_endpoint_get_info(gl->endpoint, &info);
        context = gl->window ? "window" : "offscreen";
    }
    return json_pack("{s:o?, s:o?, s:o?, s:o?, s:s?, s:o?}", "renderer", gl_text(gl, GL_RENDERER),
                     "vendor", gl_text(gl, GL_VENDOR), "version", gl_text(gl, GL_VERSION), "uuid",
                     uuid_text(info.uuid), "context", context, "reason", json_string(gl->why_not));
}

static json_t *unmeasured(const char *why) {
    return json_pack("{s:n, s:n, s:n, s:o}", "time_slices", "longest_frame_ms", "kernel_ms",
                     "verdict", json_sprintf("Not measured: %s.", why));
}

static json_t *judge(const stall_figures *f) {
    bool slices = f->longest_ms < f->kernel_ms / 4;
    json_t *words = json_sprintf(
        slices ? "This GPU time-slices: beside a %.0f ms kernel the longest GL frame took %.1f ms. "
                 "On an FPASS_LATEST channel, drawing stays smooth however long kernels run."
               : "This GPU does not time-slice: beside a %.0f ms kernel the longest GL frame took "
                 "%.1f ms. To keep drawing smooth, cut long kernels into launches of a few "
                 "milliseconds, or compute on another GPU.",
        f->kernel_ms, f->longest_ms);
    return json_pack("{s:b, s:f, s:f, s:o}", "time_slices", slices, "longest_frame_ms",
                     f->longest_ms, "kernel_ms", f->kernel_ms, "verdict", words);
}

static json_t *examine_time_slicing(const examination *e) {
    if (!e->gl.endpoint) {
        return unmeasured("there is no OpenGL context");
    }
    if (e->drawing_api == FPASS_API_CPU) {
        return unmeasured("no CUDA or OpenCL device draws this context, so kernels do not compete "
                          "with GL for a GPU");
    }
    const method beside = {"doctor", &stall_on_channel, NULL, e->drawing_api, FPASS_ACCESS_LINEAR};
    rig machine;
    trial t = {0};
    stall_figures figures;
    bool ok = rig_open(&machine, e->gl.endpoint) &&
              trial_open(&t, &machine, &beside, (job){.width = 640, .height = 480, .slots = 4}) &&
              stall_measure(&t, KERNEL_MS, &figures);
    json_t *result = ok ? judge(&figures) : unmeasured(machine.trouble.why);
    trial_close(&t);
    rig_close(&machine);
    return result;
}

json_t *doctor_examine(const doctor_gl *gl) {
    examination e = {.gl = {gl->endpoint, "gl"}, .cpu = {NULL, "cpu"}, .pairs = json_array()};
    fpass_cpu_open(NULL, &e.cpu.endpoint);
    json_t *cuda = examine_api(&e, FPASS_API_CUDA);
    json_t *opencl = examine_api(&e, FPASS_API_OPENCL);
    try_pair(&e, e.cpu, e.gl);
    fpass_endpoint_destroy(&e.cpu.endpoint);
    json_t *time_slicing = examine_time_slicing(&e);
    return json_pack("{s:s, s:b, s:o, s:o, s:o, s:o, s:o}", "version", fpass_version(), "works",
                     e.works, "gl", describe_gl(gl), "cuda", cuda, "opencl", opencl, "pairs",
                     e.pairs, "time_slicing", time_slicing);
}
