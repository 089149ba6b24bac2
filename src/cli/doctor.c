/* framepass doctor */
#include "doctor/doctor.h"
#include "cli/cli.h"

#include <stdlib.h>

static const char help[] =
    "Usage: framepass doctor [OPTION...]\n\n"
    "Lists the OpenGL renderer and the CUDA and OpenCL devices. Tries every route of each with\n"
    "OpenGL and with the CPU, both ways and with real frames, and gives the cause and cure for\n"
    "each that fails. Then measures whether a long kernel holds up drawing.\n\n"
    "Options:\n"
    "  --json      Print the report as one object\n"
    "  --headless  Examine an offscreen context, even if there is a display\n"
    "  -h, --help  Print this\n\n"
    "Exit status: 0 if any route works, and otherwise 1.\n";

typedef struct warning {
    char text[768];
} warning;

static void keep_first_warning(void *user, fpass_log_level level, const char *message) {
    warning *kept = user;
    if (level == FPASS_LOG_WARNING && !kept->text[0]) {
        (void)snprintf(kept->text, sizeof kept->text, "%s", message);
    }
}

static json_t *examine(bool headless) {
    warning first = {""};
    fpass_view_desc desc =
        FPASS_INIT(fpass_view_desc, .target = headless ? FPASS_VIEW_OFFSCREEN : FPASS_VIEW_AUTO,
                   .width = 320, .height = 180, .title = "framepass doctor",
                   .log = {.write = keep_first_warning, .user = &first});
    fpass_view *view = NULL;
    fpass_view_info info = FPASS_INIT(fpass_view_info);
    bool opened =
        fpass_view_open(&desc, &view) == FPASS_OK && fpass_view_get_info(view, &info) == FPASS_OK;
    doctor_gl gl = {info.gl, opened ? NULL : fpass_view_last_error(),
                    info.target == FPASS_VIEW_WINDOW};
    if (opened && !gl.window && first.text[0]) {
        gl.why_not = first.text;
    }
    json_t *report = doctor_examine(&gl);
    fpass_view_destroy(&view);
    json_object_set_new(report, "forced_route", cli_json_text(getenv("FRAMEPASS_ROUTE")));
    return report;
}

int doctor_command(int argc, char **argv) {
    static const struct option options[] = {{"help", no_argument, NULL, 'h'},
                                            {"json", no_argument, NULL, 'j'},
                                            {"headless", no_argument, NULL, 'H'},
                                            {0}};
    bool json = false;
    bool headless = false;
    for (int option = 0; (option = cli_next_option(argc, argv, options)) != -1;) {
        if (option == '?') {
            return CLI_USAGE;
        }
        if (option == 'h') {
            (void)fputs(help, stdout);
            return CLI_OK;
        }
        json |= option == 'j';
        headless |= option == 'H';
    }
    if (optind < argc) {
        return cli_usage("unexpected argument '%s'", argv[optind]);
    }
    json_t *report = examine(headless);
    if (!report) {
        return cli_fail("out of memory");
    }
    int status = CLI_OK;
    if (json) {
        status = cli_print_json(json_incref(report));
    } else {
        doctor_print(stdout, report);
    }
    if (status == CLI_OK && !json_is_true(json_object_get(report, "works"))) {
        status = cli_fail("no route works on this machine; the report says why");
    }
    json_decref(report);
    return status;
}
