/* Drivers that are missing, or will not start. Each starts once, so each case has its own process.
 */
#include "faults/ledger.h"

#include <dlfcn.h>
#include <string.h>

static const char *hidden[3];

/* Takes the C library's place for libframepass too. */
STANDIN_API void *dlopen(const char *file, int mode) {
    for (size_t i = 0; file && i < COUNT_OF(hidden); i++) {
        if (hidden[i] && strstr(file, hidden[i])) {
            return NULL;
        }
    }
    return ((__typeof__(dlopen) *)dlsym(RTLD_NEXT, "dlopen"))(file, mode);
}

static void check_cuda_is_unavailable(const char *cause) {
    fpass_endpoint *cuda = NULL;
    uint32_t count = 1;
    CHECK_STATUS(fpass_cuda_open(NULL, &cuda), FPASS_ERROR_UNAVAILABLE);
    CHECK_CONTAINS(fpass_last_error(), cause);
    CHECK_STATUS(fpass_device_count(FPASS_API_CUDA, &count), FPASS_ERROR_UNAVAILABLE);
    CHECK(!cuda && count == 0);
}

static rig open_rig(fpass_api writer) {
    rig r = {{.writer = writer, .reader = FPASS_API_GL},
             .desc = FPASS_INIT(fpass_channel_desc, .width = 5, .height = 5, .route = "auto")};
    rig_own_sides(&r, NULL);
    return r;
}

static void check_route_carries_a_frame(rig *r, const char *route) {
    check_route(r->channel, route);
    rig_write(r, 1);
    rig_read(r, 1);
}

static void close_rig(rig *r) {
    fpass_channel_destroy(&r->channel);
    side_close(&r->writer);
    side_close(&r->reader);
}

static void run_with_no_drivers(const void *unused) {
    (void)unused;
    memcpy(hidden, (const char *[]){"libcuda", "libvulkan", "libOpenCL"}, sizeof hidden);
    check_cuda_is_unavailable("libcuda.so.1");
    fpass_endpoint *opencl = NULL;
    CHECK_STATUS(fpass_opencl_open(NULL, &opencl), FPASS_ERROR_UNAVAILABLE);
    CHECK_CONTAINS(fpass_last_error(), "libOpenCL");
    rig r = open_rig(FPASS_API_CPU);
    rig_create(&r);
    check_route_carries_a_frame(&r, "staged");
    close_rig(&r);
}

static void with_no_driver_libraries_the_cpu_still_reaches_gl(rig *r) {
    (void)r;
    CHECK(process_succeeded(process_start(run_with_no_drivers, NULL)));
}

static void run_with_cuda_failing(const void *unused) {
    (void)unused;
    CHANGE_MACHINE(machine.init_result = CU_ERROR_STUB_LIBRARY);
    check_cuda_is_unavailable("stub");
    CHANGE_MACHINE(machine.init_result = CU_ERROR_UNKNOWN);
    check_cuda_is_unavailable("999");
    CHANGE_MACHINE(machine.cuda_devices = 0);
    check_cuda_is_unavailable("CUDA_VISIBLE_DEVICES");
}

static void cuda_that_will_not_start_says_why(rig *r) {
    (void)r;
    CHECK(process_succeeded(process_start(run_with_cuda_failing, NULL)));
}

static void check_mapped_is_chosen(rig *r, const char *reason) {
    rig_create(r);
    check_route_carries_a_frame(r, "mapped");
    CHECK_CONTAINS(fpass_channel_why_not(r->channel, "shared"), reason);
}

/* Each step gets Vulkan a little further, so a failure must not be remembered. */
static void run_with_vulkan_failing(const void *unused) {
    (void)unused;
    static const char *const steps[] = {"vkCreateInstance", "vkEnumeratePhysicalDevices",
                                        "vkCreateDevice"};
    hidden[0] = "libvulkan";
    rig r = open_rig(FPASS_API_CUDA);
    check_mapped_is_chosen(&r, "libvulkan.so.1");
    hidden[0] = NULL;
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        standin_plan_failure(&(standin_failure){steps[i], 0, CU_ERROR_UNKNOWN, .lasting = true});
        check_mapped_is_chosen(&r, "Vulkan");
        CHECK(standin_plan_failure(NULL));
    }
    rig_create(&r);
    check_route_carries_a_frame(&r, "shared");
    close_rig(&r);
    CHECK(standin_count().objects == 0);
}

static void without_vulkan_a_channel_is_mapped(rig *r) {
    (void)r;
    CHECK(process_succeeded(process_start(run_with_vulkan_failing, NULL)));
}

int main(int argc, char **argv) {
    static const suite_test tests[] = {
        SUITE_TEST(with_no_driver_libraries_the_cpu_still_reaches_gl, ONCE, NULL),
        SUITE_TEST(cuda_that_will_not_start_says_why, ONCE, NULL),
        SUITE_TEST(without_vulkan_a_channel_is_mapped, ONCE, NULL),
    };
    return suite_main(argc, argv, tests, COUNT_OF(tests));
}
