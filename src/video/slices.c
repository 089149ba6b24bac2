#include "video/slices.h"

/* More threads gain little, and with no core to spare, staying awake holds up the other stages. */
enum { MOST_THREADS = 8, FEWEST_CORES_TO_LINGER = 6, LINGER_NS = 400000 };

typedef struct slice_job {
    AVCodecContext *codec;
    int (*decode)(AVCodecContext *, void *);
    char *arguments;
    int *results;
    size_t argument_bytes;
} slice_job;

static void decode_slice(const void *argument, int index) {
    const slice_job *job = argument;
    int result = job->decode(job->codec, job->arguments + (size_t)index * job->argument_bytes);
    if (job->results) {
        job->results[index] = result;
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the type is libavcodec's. */
static int execute(AVCodecContext *codec, int (*decode)(AVCodecContext *, void *), void *arguments,
                   int *results, int count, int argument_bytes) {
    slice_job job = {codec, decode, arguments, results, (size_t)argument_bytes};
    thread_pool_run(codec->opaque, decode_slice, &job, count);
    return 0;
}

thread_pool *slices_take_over(AVCodecContext *codec) {
    if (codec->codec_id != AV_CODEC_ID_MPEG2VIDEO || codec->hw_device_ctx ||
        codec->active_thread_type != FF_THREAD_SLICE) {
        return NULL;
    }
    int cores = thread_pool_cores();
    thread_pool *pool = thread_pool_create("slices", FFMIN(cores, MOST_THREADS),
                                           cores >= FEWEST_CORES_TO_LINGER ? LINGER_NS : 0);
    if (pool) {
        codec->opaque = pool;
        codec->execute = execute;
    }
    return pool;
}
