/* OpenCL's entry points, loaded at run time. */
#ifndef FRAMEPASS_DRIVER_OPENCL_H
#define FRAMEPASS_DRIVER_OPENCL_H

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

/* OpenCL 1.2 is the floor, and has only this way to make a queue. */
typedef cl_command_queue opencl_create_queue(cl_context, cl_device_id, cl_command_queue_properties,
                                             cl_int *);

#define OPENCL_FUNCTIONS(X)                                                                        \
    X(clGetPlatformIDs)                                                                            \
    X(clGetPlatformInfo)                                                                           \
    X(clGetDeviceIDs)                                                                              \
    X(clGetDeviceInfo)                                                                             \
    X(clGetExtensionFunctionAddressForPlatform)                                                    \
    X(clCreateContext)                                                                             \
    X(clRetainContext)                                                                             \
    X(clReleaseContext)                                                                            \
    X(clGetContextInfo)                                                                            \
    X(clRetainCommandQueue)                                                                        \
    X(clReleaseCommandQueue)                                                                       \
    X(clGetCommandQueueInfo)                                                                       \
    X(clFlush)                                                                                     \
    X(clFinish)                                                                                    \
    X(clCreateBuffer)                                                                              \
    X(clCreateImage)                                                                               \
    X(clGetSupportedImageFormats)                                                                  \
    X(clRetainMemObject)                                                                           \
    X(clReleaseMemObject)                                                                          \
    X(clSetMemObjectDestructorCallback)                                                            \
    X(clGetMemObjectInfo)                                                                          \
    X(clGetImageInfo)                                                                              \
    X(clEnqueueMigrateMemObjects)                                                                  \
    X(clEnqueueMapBuffer)                                                                          \
    X(clEnqueueUnmapMemObject)                                                                     \
    X(clEnqueueFillBuffer)                                                                         \
    X(clEnqueueReadBuffer)                                                                         \
    X(clEnqueueWriteBuffer)                                                                        \
    X(clEnqueueCopyBuffer)                                                                         \
    X(clEnqueueReadBufferRect)                                                                     \
    X(clEnqueueWriteBufferRect)                                                                    \
    X(clEnqueueCopyBufferRect)                                                                     \
    X(clEnqueueReadImage)                                                                          \
    X(clEnqueueWriteImage)                                                                         \
    X(clEnqueueCopyImage)                                                                          \
    X(clEnqueueCopyBufferToImage)                                                                  \
    X(clEnqueueCopyImageToBuffer)                                                                  \
    X(clEnqueueMarkerWithWaitList)                                                                 \
    X(clEnqueueBarrierWithWaitList)                                                                \
    X(clEnqueueNDRangeKernel)                                                                      \
    X(clCreateUserEvent)                                                                           \
    X(clSetUserEventStatus)                                                                        \
    X(clGetEventInfo)                                                                              \
    X(clGetEventProfilingInfo)                                                                     \
    X(clWaitForEvents)                                                                             \
    X(clReleaseEvent)                                                                              \
    X(clCreateProgramWithSource)                                                                   \
    X(clBuildProgram)                                                                              \
    X(clGetProgramBuildInfo)                                                                       \
    X(clReleaseProgram)                                                                            \
    X(clCreateKernel)                                                                              \
    X(clGetKernelWorkGroupInfo)                                                                    \
    X(clSetKernelArg)                                                                              \
    X(clReleaseKernel)

/* OpenCL 3.0; each may be NULL. */
#define OPENCL_RECENT_FUNCTIONS(X)                                                                 \
    X(clCreateBufferWithProperties)                                                                \
    X(clCreateImageWithProperties)

#define OPENCL_DECLARE_FUNCTION(name) __typeof__(name) *name;
typedef struct opencl_driver {
    OPENCL_FUNCTIONS(OPENCL_DECLARE_FUNCTION)
    OPENCL_RECENT_FUNCTIONS(OPENCL_DECLARE_FUNCTION)
    opencl_create_queue *clCreateCommandQueue;
} opencl_driver;

/* Loads libOpenCL. On failure gives NULL, and *why names cause and cure. */
const opencl_driver *opencl_driver_load(const char **why);

#endif
