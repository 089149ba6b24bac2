/* The library costs a program nothing until it is used. This one links nothing else. */
#include "support/check.h"

#include <glob.h>
#include <link.h>
#include <string.h>

static int refuse_drivers(struct dl_phdr_info *library, size_t size, void *seen_framepass) {
    static const char *const drivers[] = {"libcuda", "libvulkan", "libOpenCL", "libEGL", "libGL"};
    (void)size;
    for (size_t i = 0; i < COUNT_OF(drivers); i++) {
        assert_null(strstr(library->dlpi_name, drivers[i]));
    }
    *(bool *)seen_framepass |= strstr(library->dlpi_name, "libframepass") != NULL;
    return 0;
}

static void check_no_driver_is_loaded(void) {
    bool seen_framepass = false;
    dl_iterate_phdr(refuse_drivers, &seen_framepass);
    assert_true(seen_framepass);
}

static void loading_starts_no_driver_and_no_thread(void **state) {
    (void)state;
    check_no_driver_is_loaded();
    glob_t threads;
    assert_int_equal(glob("/proc/self/task/*", 0, NULL, &threads), 0);
    assert_int_equal(threads.gl_pathc, 1);
    globfree(&threads);
}

static void a_cpu_channel_starts_no_driver(void **state) {
    (void)state;
    fpass_channel_desc desc = FPASS_INIT(fpass_channel_desc, .width = 8, .height = 8);
    fpass_channel *channel = NULL;
    assert_int_equal(fpass_cpu_open(NULL, &desc.writer), FPASS_OK);
    desc.reader = desc.writer;
    assert_int_equal(fpass_channel_create(&desc, &channel), FPASS_OK);
    fpass_channel_destroy(&channel);
    fpass_endpoint_destroy(&desc.writer);
    check_no_driver_is_loaded();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loading_starts_no_driver_and_no_thread),
        cmocka_unit_test(a_cpu_channel_starts_no_driver),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
