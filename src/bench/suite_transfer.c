/* `transfer`: a buffer of 16-byte vertices, from each kind of memory by each way. */
#include "bench/suite.h"

#include <math.h>

enum {
    MEMCPY,
    BUFFER_DATA,
    MAP_BUFFER,
    HOST,
    CUDA_MAP,
    CUDA_MAP_NO_COPY,
    FRAMEPASS_STAGED,
    FRAMEPASS_SHARED,
    FRAMEPASS_NO_COPY,
    WAYS
};

static const method methods[WAYS + 1] = {
    BASELINE("memcpy", transfer_by_memcpy),
    {"buffer-data", &transfer_by_buffer_data, NULL, FPASS_API_CPU, FPASS_ACCESS_LINEAR},
    {"map-buffer", &transfer_by_map_buffer, NULL, FPASS_API_CPU, FPASS_ACCESS_LINEAR},
    BASELINE("host", transfer_by_host),
    BASELINE("cuda-map", transfer_by_cuda_map),
    BASELINE("cuda-map-no-copy", transfer_in_place_by_cuda_map),
    {"framepass-staged", &transfer_by_channel, "staged", FPASS_API_CPU, FPASS_ACCESS_LINEAR},
    {"framepass-shared", &transfer_by_channel, "shared", FPASS_API_CUDA, FPASS_ACCESS_LINEAR},
    {"framepass-no-copy", &transfer_in_place_by_channel, "shared", FPASS_API_CUDA,
     FPASS_ACCESS_LINEAR},
};

static const column columns[] = {{"gb_per_s", "GB/s", 1, 0},
                                 {"us_per_frame", "us/frame", 1, 0},
                                 {"spread", "spread %", 0, 100},
                                 {0}};

static const char *const memory_names[] = {"malloc", "pinned", "device", "gl"};

static bool measure_transfer(bench *b, trial *t, json_t *row) {
    bool ok = measure_rate(b, t, row);
    set_figure(row, "gb_per_s", (double)transfer_bytes(t->job) / figure(row, "us_per_frame") / 1e3);
    return ok;
}

/* Gives GB/s, or NaN. */
static double transfer(bench *b, job j, const method *m) {
    json_t *row = bench_trial(b, m, j, measure_transfer);
    json_object_update_new(row, json_pack("{s:s, s:s, s:I}", "source", memory_names[j.source],
                                          "target", memory_names[j.target], "bytes",
                                          (json_int_t)transfer_bytes(j)));
    return figure(row, "gb_per_s");
}

static void into_device(bench *b, job j) {
    j.target = MEMORY_DEVICE;
    method channel = methods[FRAMEPASS_STAGED];
    channel.compute = FPASS_API_CUDA;
    transfer(b, j, &methods[MEMCPY]);
    transfer(b, j, &channel);
}

static void host_into_gl(bench *b, job j) {
    double plain = NAN;
    plain = fmax(plain, transfer(b, j, &methods[BUFFER_DATA]));
    plain = fmax(plain, transfer(b, j, &methods[MAP_BUFFER]));
    plain = fmax(plain, transfer(b, j, &methods[CUDA_MAP]));
    double ours = transfer(b, j, &methods[FRAMEPASS_STAGED]);
    ours = fmax(ours, transfer(b, j, &methods[FRAMEPASS_SHARED]));
    bench_target(b, ours / plain, AT_LEAST, 1, "%s to gl: best framepass way over best plain way",
                 memory_names[j.source]);
}

static void device_into_gl(bench *b, job j) {
    double plain = transfer(b, j, &methods[HOST]);
    plain = fmax(plain, transfer(b, j, &methods[CUDA_MAP]));
    bench_target(b, transfer(b, j, &methods[FRAMEPASS_SHARED]) / plain, AT_LEAST, 1,
                 "device to gl: framepass over best plain way");
    plain = transfer(b, j, &methods[CUDA_MAP_NO_COPY]);
    bench_target(b, transfer(b, j, &methods[FRAMEPASS_NO_COPY]) / plain, AT_LEAST, 1,
                 "device to gl with no copy: framepass over cuda-map");
}

static void run(bench *b) {
    job j = bench_job(
        b,
        (job){.width = 1280, .height = 960, .slots = 4, .is_transfer = true, .target = MEMORY_GL});
    for (j.source = MEMORY_MALLOC; j.source <= MEMORY_DEVICE; j.source++) {
        into_device(b, j);
        (j.source == MEMORY_DEVICE ? device_into_gl : host_into_gl)(b, j);
    }
}

const suite transfer_suite = {"transfer", "a buffer of 16 bytes a pixel goes from memory to memory",
                              methods, columns, run};
