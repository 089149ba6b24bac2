/* The library shares the primary CUDA context with its host, as the CUDA runtime or PyTorch would
 * use it. No side is opened here, since a side would keep that context alive. */
#include "support/suite.h"

#include <string.h>

enum { SIDE = 16, BYTES = SIDE * SIDE * 4 };

typedef struct host {
    const cuda_driver *cu;
    cu_device device;
    cu_context context;
    cu_pointer memory;
} host;

static host load_cuda(void) {
    const char *why = NULL;
    host self = {.cu = cuda_driver_load(&why)};
    if (!self.cu) {
        skip_for_lack_of_gpu(why);
    }
    return self;
}

static void start_host(host *self) {
    CHECK_DRIVER(self->cu->cuDeviceGet(&self->device, 0));
    CHECK_DRIVER(self->cu->cuDevicePrimaryCtxRetain(&self->context, self->device));
    CHECK_DRIVER(self->cu->cuCtxPushCurrent(self->context));
    CHECK_DRIVER(self->cu->cuMemAlloc(&self->memory, BYTES));
    CHECK_DRIVER(self->cu->cuMemsetD8Async(self->memory, 0x5a, BYTES, NULL));
}

static void check_current(const host *self, cu_context expected) {
    cu_context current = NULL;
    CHECK_DRIVER(self->cu->cuCtxGetCurrent(&current));
    CHECK(current == expected);
}

/* Checks that its memory has survived. */
static void stop_host(host *self) {
    static uint8_t bytes[BYTES];
    memset(bytes, 0, BYTES);
    check_current(self, self->context);
    CHECK_DRIVER(self->cu->cuMemcpyAsync((cu_pointer)bytes, self->memory, BYTES, NULL));
    CHECK_DRIVER(self->cu->cuStreamSynchronize(NULL));
    CHECK(bytes[0] == 0x5a && bytes[BYTES - 1] == 0x5a);
    CHECK_DRIVER(self->cu->cuMemFree(self->memory));
    CHECK_DRIVER(self->cu->cuCtxPopCurrent(&self->context));
    CHECK_DRIVER(self->cu->cuDevicePrimaryCtxRelease(self->device));
    check_current(self, NULL);
}

/* From CUDA to the CPU. The channel holds the only references to its endpoints. */
static fpass_channel *open_channel(void) {
    fpass_channel_desc desc = FPASS_INIT(fpass_channel_desc, .width = SIDE, .height = SIDE);
    fpass_channel *channel = NULL;
    CHECK_OK(fpass_cuda_open(NULL, &desc.writer));
    CHECK_OK(fpass_cpu_open(NULL, &desc.reader));
    CHECK_OK(fpass_channel_create(&desc, &channel));
    fpass_endpoint_destroy(&desc.writer);
    fpass_endpoint_destroy(&desc.reader);
    return channel;
}

static void send_from_host(const host *self, fpass_channel *channel) {
    uint8_t bytes[BYTES] = {0};
    CHECK_OK(fpass_send(
        channel, fpass_cuda_stream(NULL), PATIENCE,
        &FPASS_INIT(fpass_memory, .api = FPASS_API_CUDA, .plane[0].data = (void *)self->memory),
        NULL));
    CHECK_OK(fpass_receive(channel, FPASS_NO_QUEUE, PATIENCE,
                           &FPASS_INIT(fpass_memory, .plane[0].data = bytes), NULL));
    CHECK(bytes[0] == 0x5a && bytes[BYTES - 1] == 0x5a);
    check_current(self, self->context);
}

static void the_host_starts_first_and_ends_last(rig *r) {
    (void)r;
    host self = load_cuda();
    start_host(&self);
    for (int round = 0; round < 3; round++) {
        fpass_channel *channel = open_channel();
        send_from_host(&self, channel);
        fpass_channel_destroy(&channel);
    }
    stop_host(&self);
}

static void the_host_comes_and_goes_under_a_channel(rig *r) {
    (void)r;
    host self = load_cuda();
    fpass_channel *channel = open_channel();
    check_current(&self, NULL);
    for (int round = 0; round < 2; round++) {
        start_host(&self);
        send_from_host(&self, channel);
        stop_host(&self);
    }
    start_host(&self);
    fpass_channel_destroy(&channel);
    stop_host(&self);
}

static void the_host_starts_after_the_library_has_left(rig *r) {
    (void)r;
    host self = load_cuda();
    fpass_channel *channel = open_channel();
    fpass_channel_destroy(&channel);
    check_current(&self, NULL);
    start_host(&self);
    stop_host(&self);
}

int main(int argc, char **argv) {
    static const suite_test tests[] = {
        SUITE_TEST(the_host_starts_first_and_ends_last, ONCE, NULL),
        SUITE_TEST(the_host_comes_and_goes_under_a_channel, ONCE, NULL),
        SUITE_TEST(the_host_starts_after_the_library_has_left, ONCE, NULL),
    };
    return suite_main(argc, argv, tests, COUNT_OF(tests));
}
