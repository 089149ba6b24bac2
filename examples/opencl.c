/* How do I hand a frame from OpenCL to GL?
 *
 * With the same four calls as from CUDA. The OpenCL context need not be made from the GL one,
 * and there is no acquire, release, clFinish or glFinish. */
#include "support.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

enum { WIDTH = 640, HEIGHT = 480, FRAMES = 60 };

static cl_kernel build_kernel(cl_context context, cl_device_id device) {
    const char *source = "kernel void paint(global uchar4 *out, uint stride, uint red) {\n"
                         "    size_t x = get_global_id(0), y = get_global_id(1);\n"
                         "    out[y * stride + x] = (uchar4)(red, 128, 64, 255);\n"
                         "}\n";
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    require(clBuildProgram(program, 1, &device, "", NULL, NULL) == CL_SUCCESS, "clBuildProgram");
    cl_kernel kernel = clCreateKernel(program, "paint", NULL);
    clReleaseProgram(program);
    return kernel;
}

static void paint(cl_command_queue queue, cl_kernel kernel, const fpass_plane *out, cl_uint red) {
    const cl_uint stride = (cl_uint)(out->pitch / sizeof(cl_uchar4));
    const size_t size[2] = {out->width, out->height};
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &out->mem);
    clSetKernelArg(kernel, 1, sizeof stride, &stride);
    clSetKernelArg(kernel, 2, sizeof red, &red);
    require(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, size, NULL, 0, NULL, NULL) == CL_SUCCESS,
            "clEnqueueNDRangeKernel");
}

int main(void) {
    count_devices_or_skip(FPASS_API_OPENCL);
    open_headless_gl();

    /* If you have a cl_context already, pass it as .context. */
    fpass_endpoint *gl, *opencl;
    fpass_channel *channel;
    check(fpass_gl_open(NULL, &gl));
    check(fpass_opencl_open(&FPASS_INIT(fpass_opencl_desc, .beside = gl), &opencl));
    check(fpass_channel_create(&FPASS_INIT(fpass_channel_desc, .writer = opencl, .reader = gl,
                                           .format = FPASS_RGBA8, .width = WIDTH, .height = HEIGHT),
                               &channel));

    fpass_endpoint_info device = FPASS_INIT(fpass_endpoint_info);
    check(fpass_endpoint_get_info(opencl, &device));
    cl_command_queue queue = clCreateCommandQueue(device.context, device.device_id, 0, NULL);
    cl_kernel kernel = build_kernel(device.context, device.device_id);

    for (cl_uint n = 0; n < FRAMES; n++) {
        fpass_frame frame = FPASS_INIT(fpass_frame);
        check(fpass_write_begin(channel, fpass_opencl_queue(queue), FPASS_FOREVER, &frame));
        paint(queue, kernel, &frame.plane[0], n);
        check(fpass_write_end(channel, &frame));

        check(fpass_read_begin(channel, FPASS_NO_QUEUE, FPASS_FOREVER, &frame));
        draw_and_check(frame.plane[0].texture, n, 128, 64);
        check(fpass_read_end(channel, &frame));
    }

    fpass_channel_info info = FPASS_INIT(fpass_channel_info);
    check(fpass_channel_get_info(channel, &info));
    printf("%d frames from %s reached GL by the %s route\n", FRAMES, device.name, info.route);

    clReleaseKernel(kernel);
    clReleaseCommandQueue(queue);
    fpass_channel_destroy(&channel);
    fpass_endpoint_destroy(&opencl);
    fpass_endpoint_destroy(&gl);
    close_headless_gl();
    return 0;
}
