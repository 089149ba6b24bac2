#include "view/reference.h"

#include <math.h>

static double half_to_double(uint16_t half) {
    int exponent = half >> 10 & 31, fraction = half & 1023;
    double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    return half & 0x8000 ? -size : size;
}

/* Floats count in codes of 8 bits. */
static double code_at(const image *shown, uint32_t plane, uint32_t channel, double x, double y) {
    uint32_t width = image_plane_width(shown, plane);
    size_t column = (size_t)fmin(fmax(x, 0), width - 1);
    size_t row = (size_t)fmin(fmax(y, 0), image_plane_height(shown, plane) - 1);
    size_t at = (row * width + column) * shown->layout.channels[plane] + channel;
    const void *samples = shown->planes[plane];
    switch (shown->layout.sample) {
    case FPASS_SAMPLE_U8:
        return ((const uint8_t *)samples)[at];
    case FPASS_SAMPLE_U16:
        return ((const uint16_t *)samples)[at] / (shown->format == FPASS_P010 ? 64.0 : 1.0);
    case FPASS_SAMPLE_F16:
        return 255 * half_to_double(((const uint16_t *)samples)[at]);
    default:
        return 255 * ((const float *)samples)[at];
    }
}

/* Sample (0, 0) is at x = y = 0. */
static double code_between(const image *shown, uint32_t plane, uint32_t channel, double x,
                           double y) {
    double left = floor(x), top = floor(y), sum = 0;
    for (int down = 0; down < 2; down++) {
        for (int across = 0; across < 2; across++) {
            sum += (1 - fabs(x - left - across)) * (1 - fabs(y - top - down)) *
                   code_at(shown, plane, channel, left + across, top + down);
        }
    }
    return sum;
}

static double chroma_code(const image *shown, uint32_t which, double x, double y) {
    /* Where the first chroma sample lies among the luma samples, by FPASS_SITING_. */
    static const double first_x[] = {0, 0, 0.5, 0, 0.5, 0, 0.5};
    static const double first_y[] = {0.5, 0.5, 0.5, 0, 0, 1, 1};
    if (shown->layout.chroma_shift_x) {
        x = (x - first_x[shown->meta.siting]) / 2;
    }
    if (shown->layout.chroma_shift_y) {
        double first = first_y[shown->meta.siting];
        y = (y - (shown->meta.origin == FPASS_ORIGIN_BOTTOM ? 1 - first : first)) / 2;
    }
    return shown->layout.planes == 2 ? code_between(shown, 1, which, x, y)
                                     : code_between(shown, 1 + which, 0, x, y);
}

static int bits_of(const image *shown) {
    if (shown->layout.sample != FPASS_SAMPLE_U16) {
        return 8;
    }
    if (shown->layout.planes == 3 && shown->meta.bit_depth) {
        return (int)shown->meta.bit_depth;
    }
    return shown->format == FPASS_P010 ? 10 : 16;
}

static double level(const image *shown, double code, bool limited) {
    int bits = bits_of(shown);
    return limited ? (ldexp(code, 8 - bits) - 16) / 219 : code / (ldexp(1, bits) - 1);
}

static double difference(const image *shown, double code, bool limited) {
    int bits = bits_of(shown);
    code -= ldexp(1, bits - 1);
    return limited ? ldexp(code, 8 - bits) / 224 : code / (ldexp(1, bits) - 1);
}

static void yuv_levels(const image *shown, double x, double y, double rgb[3]) {
    /* Kr and Kb by H.273 code point. These images are small, so the default is BT.601. */
    static const double weights[][2] = {
        {0.299, 0.114}, {0.2126, 0.0722}, {0.299, 0.114}, {0.299, 0.114}, {0.30, 0.11},
        {0.299, 0.114}, {0.299, 0.114},   {0.212, 0.087}, {0, 0},         {0.2627, 0.0593}};
    bool limited = shown->meta.range != FPASS_RANGE_FULL;
    double luma = level(shown, code_between(shown, 0, 0, x, y), limited);
    double cb = difference(shown, chroma_code(shown, 0, x, y), limited);
    double cr = difference(shown, chroma_code(shown, 1, x, y), limited);
    if (shown->meta.matrix == 8) { /* YCgCo */
        rgb[0] = luma - cb + cr;
        rgb[1] = luma + cb;
        rgb[2] = luma - cb - cr;
        return;
    }
    double kr = weights[shown->meta.matrix][0], kb = weights[shown->meta.matrix][1];
    rgb[0] = luma + 2 * (1 - kr) * cr;
    rgb[2] = luma + 2 * (1 - kb) * cb;
    rgb[1] = (luma - kr * rgb[0] - kb * rgb[2]) / (1 - kr - kb);
}

static void rgb_levels(const image *shown, double x, double y, double rgb[3]) {
    uint32_t channels = shown->layout.channels[0];
    bool reversed = shown->format == FPASS_BGRA8 || shown->format == FPASS_BGR8;
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t channel = channels == 1 ? 0 : reversed ? 2 - i : i;
        rgb[i] = channel < channels ? level(shown, code_between(shown, 0, channel, x, y),
                                            shown->meta.range == FPASS_RANGE_LIMITED)
                                    : 0;
    }
}

void reference_colour(const image *shown, double right, double down, double rgb[3]) {
    for (int turned = 0; turned < shown->meta.rotation; turned += 90) {
        double was_right = down;
        down = 1 - right;
        right = was_right;
    }
    if (shown->meta.origin == FPASS_ORIGIN_BOTTOM) {
        down = 1 - down;
    }
    (shown->layout.planes > 1 ? yuv_levels : rgb_levels)(shown, right * shown->width - 0.5,
                                                         down * shown->height - 0.5, rgb);
    for (int i = 0; i < 3; i++) {
        rgb[i] = 255 * fmin(fmax(rgb[i], 0), 1);
    }
}
