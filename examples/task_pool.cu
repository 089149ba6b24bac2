// How do I set up and shut down with GL off the main thread, a task pool and a second GPU?
//
// The GL thread makes the channel, and any thread writes to it. To shut down, let the writers
// finish and close the channel. The GL thread then reads what is left, and detaches.
#include "support.h"

#include <atomic>
#include <framepass/framepass.hpp>
#include <future>
#include <thread>
#include <vector>

constexpr uint32_t width = 640, height = 480, tasks = 200, workers = 4;

__global__ void paint(fpass_plane out, uint32_t task) {
    ((uchar4 *)((char *)out.data + blockIdx.x * out.pitch))[threadIdx.x] =
        make_uchar4(task, 1, 2, 255);
}

static uint32_t render(const fpass::Endpoint &cuda, std::promise<fpass::Channel> ready) {
    open_headless_gl();
    auto gl = fpass::Endpoint::gl();
    fpass::Channel channel(cuda, gl, FPASS_FIFO, FPASS_RGBA8, width, height);
    ready.set_value(channel.share());

    uint32_t drawn = 0;
    while (auto frame = channel.read()) { // False once the channel is closed and empty.
        draw_and_check(frame->plane[0].texture, frame->meta.tag, 1, 2);
        drawn++;
    }
    // The main thread still holds the channel, so part it from the context first.
    fpass::check(fpass_gl_detach(gl.get(), FPASS_FOREVER));
    close_headless_gl();
    return drawn;
}

static void work(const fpass::Channel &channel, int device, std::atomic<uint32_t> &next_task) {
    cudaSetDevice(device); // For the launch. framepass needs no context here, CUDA or GL.
    for (uint32_t task = next_task++; task < tasks; task = next_task++) {
        auto frame = channel.write(fpass_cuda_stream(cudaStreamPerThread));
        frame->meta.tag = task;
        paint<<<height, width, 0, cudaStreamPerThread>>>(frame->plane[0], task);
    }
}

int main() {
    // Compute on the last GPU. If GL draws on another, the channel takes the staged route.
    const int device = (int)count_devices_or_skip(FPASS_API_CUDA) - 1;
    auto desc = FPASS_INIT(fpass_cuda_desc);
    desc.device = FPASS_DEVICE(device);
    auto cuda = fpass::Endpoint::cuda(desc);

    std::promise<fpass::Channel> ready;
    auto made = ready.get_future();
    auto renderer = std::async(std::launch::async, render, std::cref(cuda), std::move(ready));
    const fpass::Channel channel = made.get();
    const char *route = channel.info().route;

    std::atomic<uint32_t> next_task(0);
    std::vector<std::thread> pool;
    for (uint32_t i = 0; i < workers; i++) {
        pool.emplace_back(work, std::cref(channel), device, std::ref(next_task));
    }
    for (auto &worker : pool) {
        worker.join();
    }
    channel.close();

    require(renderer.get() == tasks, "a frame was lost");
    printf("%u workers sent %u frames from GPU %d by the %s route\n", workers, tasks, device,
           route);
}
