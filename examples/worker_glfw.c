/* How does a worker thread double-buffer into my render loop, and do I need two GL contexts?
 *
 * The channel's slots are the buffers, and one context is enough: the worker never touches GL.
 * This worker paints on the CPU. For CUDA, open that endpoint and begin frames on a stream. */
#include "support.h"

#include <GLFW/glfw3.h>
#include <pthread.h>
#include <string.h>

enum { WIDTH = 640, HEIGHT = 360, PICTURES = 60 };

static void *paint(void *channel) {
    fpass_frame frame = FPASS_INIT(fpass_frame);
    while (check(fpass_write_begin(channel, FPASS_NO_QUEUE, FPASS_FOREVER, &frame)) == FPASS_OK) {
        frame.meta.tag = frame.sequence % 256;
        for (uint32_t y = 0; y < frame.height; y++) {
            char *row = (char *)frame.plane[0].data + y * frame.plane[0].pitch;
            memset(row, (int)frame.meta.tag, (size_t)frame.width * 4);
        }
        check(fpass_write_end(channel, &frame));
    }
    return NULL; /* The channel was closed. */
}

static void show(GLFWwindow *window, GLuint texture) {
    int width, height;
    glfwGetFramebufferSize(window, &width, &height);
    glFramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    /* Row 0 is the top of this picture, and the bottom of a window. */
    glBlitFramebuffer(0, 0, WIDTH, HEIGHT, 0, height, width, 0, GL_COLOR_BUFFER_BIT, GL_LINEAR);
}

int main(void) {
    GLFWwindow *window = glfwInit() ? glfwCreateWindow(WIDTH, HEIGHT, "worker", NULL, NULL) : NULL;
    if (!window) {
        skip("GLFW cannot open a window");
    }
    glfwMakeContextCurrent(window);
    glfwSwapInterval(1);
    GLuint framebuffer;
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);

    fpass_endpoint *gl, *cpu;
    fpass_channel *channel;
    check(fpass_gl_open(NULL, &gl));
    check(fpass_cpu_open(NULL, &cpu));
    check(fpass_channel_create(&FPASS_INIT(fpass_channel_desc, .writer = cpu, .reader = gl,
                                           .mode = FPASS_LATEST, .width = WIDTH, .height = HEIGHT),
                               &channel));
    pthread_t worker;
    require(pthread_create(&worker, NULL, paint, channel) == 0, "no thread");

    int pictures = 0;
    while (pictures < PICTURES && !glfwWindowShouldClose(window)) {
        fpass_frame frame = FPASS_INIT(fpass_frame);
        if (check(fpass_read_begin(channel, FPASS_NO_QUEUE, 0, &frame)) == FPASS_OK) {
            show(window, frame.plane[0].texture);
            draw_and_check(frame.plane[0].texture, frame.meta.tag, frame.meta.tag, frame.meta.tag);
            pictures += !frame.repeat;
            check(fpass_read_end(channel, &frame));
        }
        glfwSwapBuffers(window);
        glfwPollEvents();
    }

    /* Stop the worker before the context goes: its frames may lie in GL's memory. */
    check(fpass_channel_close(channel));
    pthread_join(worker, NULL);
    fpass_channel_destroy(&channel);
    fpass_endpoint_destroy(&cpu);
    fpass_endpoint_destroy(&gl);
    glfwTerminate();
    printf("%d pictures from the worker were shown, none of them torn\n", pictures);
    return 0;
}
