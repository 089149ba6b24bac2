#include "view/stage.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

fpass_view_target stage_target = FPASS_VIEW_OFFSCREEN;

void stage_check(fpass_status status, fpass_status expected, const char *call, const char *file,
                 int line) {
    if (status != expected) {
        check_fail(file, line, "%s gave %s, not %s: %s", call, fpass_status_name(status),
                   fpass_status_name(expected), status < 0 ? fpass_view_last_error() : "");
    }
}

int stage_set_up(void **state) {
    stage *self = *state = check_allocate(sizeof *self);
    VIEW_OK(fpass_view_open(&FPASS_INIT(fpass_view_desc, .target = stage_target, .width = 64,
                                        .height = 48, .flags = FPASS_VIEW_NO_VSYNC),
                            &self->view));
    CHECK_OK(fpass_cpu_open(NULL, &self->cpu));
    return 0;
}

int stage_tear_down(void **state) {
    stage *self = *state;
    fpass_view_destroy(&self->view);
    fpass_endpoint_destroy(&self->cpu);
    free(self->shot);
    free(self);
    return 0;
}

fpass_view_info stage_info(fpass_view *view) {
    fpass_view_info info = FPASS_INIT(fpass_view_info);
    VIEW_OK(fpass_view_get_info(view, &info));
    return info;
}

/* A window hears of its new size, and perhaps first of an older one, from the server. */
void stage_resize(stage *self, uint32_t width, uint32_t height) {
    VIEW_OK(fpass_view_resize(self->view, width, height));
    for (int tries = 0; tries < 1000; tries++) {
        while (fpass_view_poll(self->view, &FPASS_INIT(fpass_view_event)) == FPASS_OK) {
        }
        fpass_view_info info = stage_info(self->view);
        if (info.width == width && info.height == height) {
            return;
        }
        usleep(10000);
    }
    FAIL("the view did not become %ux%u", width, height);
}

void stage_shoot(stage *self) {
    VIEW_OK(fpass_view_screenshot(self->view, NULL, 0, &self->width, &self->height));
    size_t bytes = 4 * (size_t)self->width * self->height;
    free(self->shot);
    self->shot = check_allocate(bytes);
    VIEW_OK(fpass_view_screenshot(self->view, self->shot, bytes, NULL, NULL));
}

static uint32_t shrunk(uint32_t size, uint32_t shift) {
    return (size + (1U << shift) - 1) >> shift;
}

uint32_t image_plane_width(const image *self, uint32_t plane) {
    return shrunk(self->width, plane ? self->layout.chroma_shift_x : 0);
}

uint32_t image_plane_height(const image *self, uint32_t plane) {
    return shrunk(self->height, plane ? self->layout.chroma_shift_y : 0);
}

size_t image_plane_samples(const image *self, uint32_t plane) {
    return (size_t)image_plane_width(self, plane) * image_plane_height(self, plane) *
           self->layout.channels[plane];
}

image image_create(fpass_format format, uint32_t width, uint32_t height) {
    image made = {format, FPASS_INIT(fpass_format_info), width, height, {0}, {0}};
    CHECK_OK(fpass_format_get_info(format, &made.layout));
    for (uint32_t i = 0; i < made.layout.planes; i++) {
        made.planes[i] = check_allocate(image_plane_samples(&made, i) * made.layout.sample_bytes);
    }
    return made;
}

void image_free(image *self) {
    for (uint32_t i = 0; i < FPASS_MAX_PLANES; i++) {
        free(self->planes[i]);
    }
}

static fpass_channel *open_channel(stage *self, fpass_channel_desc desc) {
    desc.writer = self->cpu;
    desc.reader = fpass_view_gl(self->view);
    fpass_channel *channel;
    CHECK_OK(fpass_channel_create(&desc, &channel));
    return channel;
}

fpass_channel *stage_send(stage *self, const image *sent) {
    fpass_channel *channel =
        open_channel(self, FPASS_INIT(fpass_channel_desc, .format = sent->format,
                                      .width = sent->width, .height = sent->height));
    fpass_memory memory = FPASS_INIT(fpass_memory);
    for (uint32_t i = 0; i < sent->layout.planes; i++) {
        memory.plane[i].data = sent->planes[i];
    }
    CHECK_OK(fpass_send(channel, FPASS_NO_QUEUE, PATIENCE, &memory, &sent->meta));
    return channel;
}

static void show_once(stage *self, fpass_channel *channel) {
    VIEW_OK(fpass_view_show(self->view, channel, PATIENCE));
    fpass_channel_destroy(&channel);
    stage_shoot(self);
}

void stage_show(stage *self, const image *shown) {
    show_once(self, stage_send(self, shown));
}

/* Past the bytes used lies a white point at the origin, which must never show. */
void stage_show_points(stage *self, const fpass_view_point *points, size_t count) {
    fpass_channel *channel =
        open_channel(self, FPASS_INIT(fpass_channel_desc, .format = FPASS_BUFFER,
                                      .bytes = (count + 1) * sizeof *points));
    fpass_frame frame = FPASS_INIT(fpass_frame);
    CHECK_OK(fpass_write_begin(channel, FPASS_NO_QUEUE, PATIENCE, &frame));
    fpass_view_point *written = frame.plane[0].data;
    memcpy(written, points, count * sizeof *points);
    written[count] = (fpass_view_point){0, 0, 0, 255, 255, 255, 255};
    frame.bytes_used = (count + 1) * sizeof *points - 1;
    CHECK_OK(fpass_write_end(channel, &frame));
    show_once(self, channel);
}

void stage_show_colour(stage *self, uint32_t rgb) {
    fpass_view_info info = stage_info(self->view);
    image flat = image_create(FPASS_RGB8, info.width, info.height);
    for (size_t i = 0; i < image_plane_samples(&flat, 0); i++) {
        ((uint8_t *)flat.planes[0])[i] = (uint8_t)(rgb >> (16 - 8 * (i % 3)));
    }
    stage_show(self, &flat);
    image_free(&flat);
}

uint32_t stage_pixel(const stage *self, uint32_t x, uint32_t y) {
    CHECK(x < self->width && y < self->height);
    const uint8_t *pixel = self->shot + 4 * ((size_t)y * self->width + x);
    CHECK(pixel[3] == 255);
    return (uint32_t)(pixel[0] << 16 | pixel[1] << 8 | pixel[2]);
}

uint32_t stage_count(const stage *self, uint32_t rgb) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < self->width * self->height; i++) {
        count += stage_pixel(self, i % self->width, i / self->width) == rgb;
    }
    return count;
}
