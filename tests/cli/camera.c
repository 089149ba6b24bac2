/* A stand-in for a V4L2 driver, for LD_PRELOAD, so that libavdevice's own demuxer runs in tests.
 *
 * $CAMERA is an empty file. It passes for a device node, and backs the buffers that are mapped.
 * $CAMERA_FRAMES is a folder with a file for each frame: 0, 1 and so on. An empty file is a frame
 * that arrived damaged, and the first missing one is the camera being unplugged.
 * $CAMERA_FORMAT is the only FourCC on offer. $CAMERA_BUSY means that another program has it.
 * Sizes are cut to 320x192, and rates to 50 a second. What was asked for goes to $CAMERA_LOG. */
#include <errno.h>
#include <fcntl.h>
#include <linux/videodev2.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

enum { BUFFERS = 8, BUFFER_BYTES = 1 << 17, WIDEST = 320, TALLEST = 192, FASTEST = 50 };

static struct {
    pthread_mutex_t lock;
    struct v4l2_pix_format picture;
    struct v4l2_fract interval;
    bool queued[BUFFERS];
    unsigned sent;
    int64_t due_us;
} camera = {.lock = PTHREAD_MUTEX_INITIALIZER,
            .picture = {.width = 160, .height = 96, .field = V4L2_FIELD_NONE},
            .interval = {1, 25}};

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

static bool is_camera(const struct stat *file) {
    struct stat node;
    return fstatat(AT_FDCWD, setting("CAMERA"), &node, 0) == 0 && node.st_dev == file->st_dev &&
           node.st_ino == file->st_ino;
}

static void record(const char *what, unsigned first, unsigned second) {
    int log = open(setting("CAMERA_LOG"), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    dprintf(log, "%s %u %u\n", what, first, second);
    close(log);
}

static int64_t now_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000;
}

static int get_format(struct v4l2_format *format) {
    const char *code = setting("CAMERA_FORMAT");
    camera.picture.pixelformat = v4l2_fourcc(code[0], code[1], code[2], code[3]);
    format->fmt.pix = camera.picture;
    return 0;
}

static int set_format(struct v4l2_format *format) {
    if (setting("CAMERA_BUSY")[0]) {
        return EBUSY;
    }
    record("size", format->fmt.pix.width, format->fmt.pix.height);
    camera.picture.width = MIN(format->fmt.pix.width, WIDEST);
    camera.picture.height = MIN(format->fmt.pix.height, TALLEST);
    return get_format(format);
}

static int get_rate(struct v4l2_captureparm *capture) {
    capture->capability = V4L2_CAP_TIMEPERFRAME;
    capture->timeperframe = camera.interval;
    return 0;
}

static int set_rate(struct v4l2_captureparm *capture) {
    struct v4l2_fract asked = capture->timeperframe;
    record("rate", asked.denominator, asked.numerator);
    bool possible = asked.denominator <= FASTEST * asked.numerator;
    camera.interval = possible ? asked : (struct v4l2_fract){1, FASTEST};
    return get_rate(capture);
}

static int fill(int fd, struct v4l2_buffer *buffer) {
    static char bytes[BUFFER_BYTES];
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%u", setting("CAMERA_FRAMES"), camera.sent);
    int frame = open(path, O_RDONLY | O_CLOEXEC);
    if (frame < 0) {
        return ENODEV;
    }
    ssize_t count = read(frame, bytes, sizeof bytes);
    close(frame);
    if (count < 0 || pwrite(fd, bytes, count, (off_t)buffer->index * BUFFER_BYTES) != count) {
        return EIO;
    }
    buffer->bytesused = count;
    buffer->flags = V4L2_BUF_FLAG_TIMESTAMP_MONOTONIC | (count ? 0 : V4L2_BUF_FLAG_ERROR);
    buffer->timestamp = (struct timeval){camera.due_us / 1000000, camera.due_us % 1000000};
    return 0;
}

static int dequeue(int fd, struct v4l2_buffer *buffer) {
    for (buffer->index = 0; buffer->index < BUFFERS && !camera.queued[buffer->index];) {
        buffer->index++;
    }
    if (buffer->index == BUFFERS || now_us() < camera.due_us) {
        return EAGAIN;
    }
    int error = fill(fd, buffer);
    if (!error) {
        camera.queued[buffer->index] = false;
        camera.sent++;
        camera.due_us += INT64_C(1000000) * camera.interval.numerator / camera.interval.denominator;
    }
    return error;
}

static int stop_streaming(void) {
    unsigned returned = 0;
    for (int i = 0; i < BUFFERS; i++) {
        returned += camera.queued[i];
    }
    record("returned", returned, BUFFERS);
    return 0;
}

/* Gives zero or an errno. */
static int answer(int fd, uint32_t request, void *argument) {
    struct v4l2_buffer *buffer = argument;
    switch (request) {
    case VIDIOC_QUERYCAP:
        *(struct v4l2_capability *)argument =
            (struct v4l2_capability){.capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING};
        return 0;
    case VIDIOC_G_INPUT:
        return *(int *)argument = 0;
    case VIDIOC_ENUMINPUT:
        return 0;
    case VIDIOC_G_FMT:
        return get_format(argument);
    case VIDIOC_S_FMT:
        return set_format(argument);
    case VIDIOC_G_PARM:
        return get_rate(&((struct v4l2_streamparm *)argument)->parm.capture);
    case VIDIOC_S_PARM:
        return set_rate(&((struct v4l2_streamparm *)argument)->parm.capture);
    case VIDIOC_REQBUFS:
        ((struct v4l2_requestbuffers *)argument)->count = BUFFERS;
        return ftruncate(fd, (off_t)BUFFERS * BUFFER_BYTES) == 0 ? 0 : errno;
    case VIDIOC_QUERYBUF:
        buffer->length = BUFFER_BYTES;
        buffer->m.offset = buffer->index * BUFFER_BYTES;
        return 0;
    case VIDIOC_QBUF:
        camera.queued[buffer->index] = true;
        return 0;
    case VIDIOC_DQBUF:
        return dequeue(fd, buffer);
    case VIDIOC_STREAMON:
        camera.due_us = now_us();
        return 0;
    case VIDIOC_STREAMOFF:
        return stop_streaming();
    default:
        return ENOTTY;
    }
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved. */
EXPORTED int ioctl(int fd, unsigned long request, ...) {
    va_list list;
    va_start(list, request);
    void *argument = va_arg(list, void *);
    va_end(list);
    struct stat file;
    if (fstat(fd, &file) != 0 || !is_camera(&file)) {
        return (int)syscall(SYS_ioctl, fd, request, argument);
    }
    pthread_mutex_lock(&camera.lock);
    int error = answer(fd, (uint32_t)request, argument);
    pthread_mutex_unlock(&camera.lock);
    errno = error;
    return error ? -1 : 0;
}

EXPORTED int stat(const char *path, struct stat *file) {
    int result = fstatat(AT_FDCWD, path, file, 0);
    if (result == 0 && is_camera(file)) {
        file->st_mode = S_IFCHR | 0660;
        file->st_rdev = makedev(81, 0);
    }
    return result;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
