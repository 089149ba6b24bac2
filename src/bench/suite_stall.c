/* `stall`: the longest GL frame beside a long kernel. */
#include "bench/stall.h"
#include "bench/suite.h"

static const method methods[] = {
    {"shared", &stall_on_channel, "shared", FPASS_API_CUDA, FPASS_ACCESS_LINEAR},
    {"shared-opencl", &stall_on_channel, "shared", FPASS_API_OPENCL, FPASS_ACCESS_LINEAR},
    {"mapped", &stall_on_channel, "mapped", FPASS_API_CUDA, FPASS_ACCESS_LINEAR},
    {"staged", &stall_on_channel, "staged", FPASS_API_CUDA, FPASS_ACCESS_LINEAR},
    {"staged-opencl", &stall_on_channel, "staged", FPASS_API_OPENCL, FPASS_ACCESS_LINEAR},
    BASELINE("floor", stall_on_nothing),
    {0}};

static const column columns[] = {{"longest_frame_ms", "longest ms", 2, 0},
                                 {"median_frame_ms", "median ms", 2, 0},
                                 {"kernel_ms", "kernel ms", 0, 0},
                                 {0}};

static bool measure_stall(bench *b, trial *t, json_t *row) {
    stall_figures figures;
    if (!stall_measure(t, b->options.kernel_ms, &figures)) {
        return false;
    }
    set_figure(row, "longest_frame_ms", figures.longest_ms);
    set_figure(row, "median_frame_ms", figures.median_ms);
    set_figure(row, "kernel_ms", figures.kernel_ms);
    return true;
}

static void run_side(bench *b, bool gl_writes) {
    job j = bench_job(b, (job){.width = 640, .height = 480, .slots = 4, .gl_writes = gl_writes});
    const char *side = gl_writes ? "writer" : "reader";
    for (const method *m = methods; m->name && (m->route || !gl_writes); m++) {
        json_t *row = bench_trial(b, m, j, measure_stall);
        json_object_set_new(row, "gl_side", json_string(side));
        if (m->route) {
            bench_target(b, figure(row, "longest_frame_ms"), AT_MOST, 5,
                         "%s, GL as %s: longest frame, ms", m->name, side);
        }
    }
}

static void run(bench *b) {
    run_side(b, false);
    run_side(b, true);
}

const suite stall_suite = {"stall", "GL draws a trivial scene beside a kernel that fills the GPU",
                           methods, columns, run};
