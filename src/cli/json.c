/* The object that --json prints. */
#include "cli/cli.h"

#include <errno.h>
#include <libavutil/avstring.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

json_t *cli_json_text(const char *text) {
    if (!text) {
        return json_null();
    }
    static const char replacement[] = {'\xef', '\xbf', '\xbd'};
    size_t length = strlen(text);
    char *clean = malloc(sizeof replacement * length + 1);
    if (!clean) {
        return NULL;
    }
    char *out = clean;
    const uint8_t *end = (const uint8_t *)text + length;
    for (const uint8_t *at = (const uint8_t *)text, *start = at; at < end; start = at) {
        int32_t code;
        bool valid = av_utf8_decode(&code, &at, end, AV_UTF8_FLAG_ACCEPT_NON_CHARACTERS) >= 0;
        out = valid ? mempcpy(out, start, (size_t)(at - start))
                    : mempcpy(out, replacement, sizeof replacement);
    }
    json_t *string = json_stringn(clean, (size_t)(out - clean));
    free(clean);
    return string;
}

int cli_print_json(json_t *object) {
    if (!object) {
        return cli_fail("cannot build the JSON report");
    }
    bool written = json_dumpf(object, stdout, JSON_REAL_PRECISION(9)) == 0 &&
                   putchar('\n') != EOF && fflush(stdout) == 0;
    int status =
        written ? CLI_OK : cli_fail("cannot write to standard output: %s", strerror(errno));
    json_decref(object);
    return status;
}
