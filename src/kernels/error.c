#include "kernels/error.h"
#include "kernels/compute.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local char message[1024];

void compute_set_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): misjudged when files share a run. */
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
}

const char *compute_error(void) {
    return message;
}
