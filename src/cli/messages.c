/* The lines on stderr. */
#include "cli/cli.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

static char program[32] = "framepass";

void cli_set_command(const char *name) {
    (void)snprintf(program, sizeof program, "framepass %s", name);
}

__attribute__((format(printf, 2, 0))) static void print_line(bool usage, const char *format,
                                                             va_list arguments) {
    char line[3 * 4096]; /* Two paths and a cause. */
    (void)vsnprintf(line, sizeof line, format, arguments);
    /* A file's name may hold line breaks and terminal escapes. */
    for (char *at = line; *at; at++) {
        if (iscntrl((unsigned char)*at)) {
            *at = '?';
        }
    }
    if (usage) {
        (void)fprintf(stderr, "%s: %s; see '%s --help'\n", program, line, program);
    } else {
        (void)fprintf(stderr, "%s: %s\n", program, line);
    }
}

void cli_note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(false, format, arguments);
    va_end(arguments);
}

int cli_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(false, format, arguments);
    va_end(arguments);
    return CLI_FAILED;
}

int cli_usage(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_line(true, format, arguments);
    va_end(arguments);
    return CLI_USAGE;
}
