/* A view's picture as a PNG file. */
#include "cli/cli.h"

#include <errno.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void drop_alpha(uint8_t *pixels, size_t count) {
    for (size_t i = 0; i < count; i++) {
        memmove(pixels + 3 * i, pixels + 4 * i, 3);
    }
}

/* png_image_write_to_file would remove whatever it failed to write to, a device included. */
static int write_png(const char *path, const uint8_t *rgb, uint32_t width, uint32_t height) {
    png_image image = {
        .version = PNG_IMAGE_VERSION, .width = width, .height = height, .format = PNG_FORMAT_RGB};
    FILE *file = fopen(path, "wb");
    if (!file) {
        return cli_fail("cannot write %s: %s", path, strerror(errno));
    }
    bool encoded = png_image_write_to_stdio(&image, file, 0, rgb, 0, NULL);
    bool refused = ferror(file);
    if (fclose(file) != 0 || refused) {
        return cli_fail("cannot write %s: %s", path, strerror(errno));
    }
    return encoded ? CLI_OK : cli_fail("cannot write %s: %s", path, image.message);
}

int cli_save_screenshot(fpass_view *view, const char *path) {
    uint32_t width, height;
    if (fpass_view_screenshot(view, NULL, 0, &width, &height) != FPASS_OK) {
        return cli_fail("%s", fpass_view_last_error());
    }
    size_t count = (size_t)width * height;
    uint8_t *pixels = malloc(4 * count);
    if (!pixels) {
        return cli_fail("no memory for a screenshot of %ux%u", width, height);
    }
    int status;
    if (fpass_view_screenshot(view, pixels, 4 * count, &width, &height) == FPASS_OK) {
        drop_alpha(pixels, count);
        status = write_png(path, pixels, width, height);
    } else {
        status = cli_fail("%s", fpass_view_last_error());
    }
    free(pixels);
    return status;
}
