// Camera frame, CUDA stream, GL: must I wait for the stream?
//
// No. A frame is begun on a stream, and ending it publishes it behind the work queued there.
// Nothing below synchronises, and GL never sees a half-written picture.
#include "support.h"

#include <framepass/framepass.hpp>
#include <vector>

constexpr uint32_t width = 640, height = 480, frames = 60;

__global__ void negative(fpass_plane in, fpass_plane out) {
    const uint32_t x = blockIdx.x * blockDim.x + threadIdx.x;
    const uint32_t y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < out.width && y < out.height) {
        const uchar3 bgr = ((const uchar3 *)((const char *)in.data + y * in.pitch))[x];
        ((uchar3 *)((char *)out.data + y * out.pitch))[x] =
            make_uchar3(255 - bgr.x, 255 - bgr.y, 255 - bgr.z);
    }
}

int main() {
    count_devices_or_skip(FPASS_API_CUDA);
    open_headless_gl();
    auto gl = fpass::Endpoint::gl();
    auto cuda = fpass::Endpoint::cuda(gl);
    auto cpu = fpass::Endpoint::cpu();
    fpass::Channel upload(cpu, cuda, FPASS_FIFO, FPASS_BGR8, width, height);
    fpass::Channel display(cuda, gl, FPASS_FIFO, FPASS_BGR8, width, height);

    cudaStream_t stream;
    cudaSetDevice((int)cuda.info().index);
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);

    // With OpenCV, these are mat.data and mat.step.
    std::vector<uchar3> picture(width * height);
    auto camera = FPASS_INIT(fpass_memory);
    camera.api = FPASS_API_CPU;
    camera.plane[0].data = picture.data();
    camera.plane[0].pitch = width * sizeof(uchar3);

    for (uint32_t n = 0; n < frames; n++) {
        picture.assign(picture.size(), make_uchar3(n, 100, 200)); // Blue, green, red.
        upload.send(camera); // The camera may overwrite its picture once this returns.
        {
            auto in = upload.read(fpass_cuda_stream(stream));
            auto out = display.write(fpass_cuda_stream(stream));
            const dim3 block(32, 8), grid((width + 31) / 32, (height + 7) / 8);
            negative<<<grid, block, 0, stream>>>(in->plane[0], out->plane[0]);
        } // Both frames end here, whether or not the kernel has started.

        auto shown = display.read();
        draw_and_check(shown->plane[0].texture, 55, 155, 255 - n); // GL sees true colours.
    }
    printf("%u camera frames reached GL by the %s route\n", frames, display.info().route);
    cudaStreamDestroy(stream);
}
