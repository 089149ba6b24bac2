// How do I get a GL texture into CUDA and back, for post-processing?
//
// With a channel each way. Send the texture that you rendered, run the kernel from one frame to
// the other, and draw the result. Neither side calls glFinish or synchronises a stream.
#include "support.h"

#include <framepass/framepass.hpp>

constexpr uint32_t width = 1280, height = 720, frames = 30;

__global__ void swap_red_and_blue(fpass_plane in, fpass_plane out) {
    const uint32_t x = blockIdx.x * blockDim.x + threadIdx.x;
    const uint32_t y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < out.width && y < out.height) {
        const uchar4 p = surf2Dread<uchar4>(in.surface, x * sizeof p, y);
        surf2Dwrite(make_uchar4(p.z, p.y, p.x, p.w), out.surface, x * sizeof p, y);
    }
}

// Your own render target, which framepass need not know in advance.
static GLuint bind_new_render_target() {
    GLuint texture, framebuffer;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, width, height, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
    return texture;
}

int main() {
    count_devices_or_skip(FPASS_API_CUDA);
    open_headless_gl();
    auto gl = fpass::Endpoint::gl();
    auto cuda = fpass::Endpoint::cuda(gl);
    fpass::Channel to_cuda(gl, cuda, FPASS_FIFO, FPASS_RGBA8, width, height, FPASS_ACCESS_SURFACE);
    fpass::Channel to_gl(cuda, gl, FPASS_FIFO, FPASS_RGBA8, width, height, FPASS_ACCESS_SURFACE);

    cudaStream_t stream;
    cudaSetDevice((int)cuda.info().index);
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);

    auto scene = FPASS_INIT(fpass_memory);
    scene.api = FPASS_API_GL;
    scene.plane[0].texture = bind_new_render_target();

    for (uint32_t n = 0; n < frames; n++) {
        glClearColor(n / 255.0f, 0, 1, 1);
        glClear(GL_COLOR_BUFFER_BIT);
        to_cuda.send(scene); // To save this copy, render into to_cuda.write()'s texture.
        {
            auto in = to_cuda.read(fpass_cuda_stream(stream));
            auto out = to_gl.write(fpass_cuda_stream(stream));
            const dim3 block(32, 8), grid((width + 31) / 32, (height + 7) / 8);
            swap_red_and_blue<<<grid, block, 0, stream>>>(in->plane[0], out->plane[0]);
        }
        auto result = to_gl.read(); // Or to_gl.receive(scene), to have it in your own texture.
        draw_and_check(result->plane[0].texture, 255, 0, n);
    }
    printf("%u frames went to CUDA by the %s route, and came back by the %s route\n", frames,
           to_cuda.info().route, to_gl.info().route);
    cudaStreamDestroy(stream);
}
