/* Closing a window unloads Mesa's driver, and LeakSanitizer then takes the driver's own tables for
 * leaks. A program linked with this unloads nothing, so the check stays on for all of it. */
#include <dlfcn.h>

__attribute__((visibility("default"))) int dlclose(void *handle) {
    (void)handle;
    return 0;
}
