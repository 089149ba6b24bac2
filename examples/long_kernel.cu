// How do I render smoothly while a long kernel runs, and act when it ends?
//
// Use FPASS_LATEST, in which GL never waits for unfinished work, and sleep in poll() on the
// channel's descriptor. One thread is enough.
#include "support.h"

#include <framepass/framepass.hpp>
#include <poll.h>

constexpr uint32_t side = 256, steps = 4;
constexpr int frame_ms = 16;

// Stands for a simulation: it takes a few tenths of a second.
__global__ void simulate(fpass_plane out, uint32_t step) {
    for (const long long start = clock64(); clock64() - start < 400'000'000;) {
    }
    for (uint32_t y = 0; y < out.height; y++) {
        ((uchar4 *)((char *)out.data + y * out.pitch))[threadIdx.x] = make_uchar4(step, 0, 0, 255);
    }
}

static void start_step(const fpass::Channel &channel, uint32_t step) {
    auto frame = channel.write(); // With no stream given, the endpoint lends its own.
    frame->meta.tag = step;
    simulate<<<1, side, 0, (cudaStream_t)frame->queue.handle>>>(frame->plane[0], step);
}

int main() {
    count_devices_or_skip(FPASS_API_CUDA);
    open_headless_gl();
    auto gl = fpass::Endpoint::gl();
    auto cuda = fpass::Endpoint::cuda(gl);
    fpass::Channel channel(cuda, gl, FPASS_LATEST, FPASS_RGBA8, side, side);
    cudaSetDevice((int)cuda.info().index);

    pollfd finished = {channel.fd(), POLLIN, 0};
    uint32_t steps_done = 0, repeats = 0;
    start_step(channel, 1);
    while (steps_done < steps) {
        poll(&finished, 1, frame_ms); // Until the kernel ends, or the next picture is due.

        auto frame = channel.read(FPASS_NO_QUEUE, 0);
        if (!frame) {
            continue; // The first step is still running.
        }
        if (frame->repeat) {
            repeats++;
        } else if (++steps_done < steps) {
            start_step(channel, steps_done + 1); // A kernel has just ended: act on it here.
        }
        draw_and_check(frame->plane[0].texture, steps_done, 0, 0);
    }
    require(repeats >= steps, "GL did not draw while the kernels ran");
    printf("GL drew %u more frames during %u long kernels\n", repeats, steps);
}
