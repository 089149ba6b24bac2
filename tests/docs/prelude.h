/* What a fragment of code in the manual may use without declaring it. */
#ifndef TESTS_DOCS_PRELUDE_H
#define TESTS_DOCS_PRELUDE_H

#include <epoxy/gl.h>
#include <framepass/framepass.h>
#include <stdbool.h>
#include <stdio.h>

extern fpass_endpoint *gl, *cuda, *cpu, *opencl;
extern fpass_channel *channel;
extern fpass_frame frame;
extern uint32_t width, height;
extern GLuint texture;
extern void *queue;
void draw(GLuint name);

#ifdef __CUDACC__
extern cudaStream_t stream;
extern dim3 grid, block;
__global__ void simulate(void *data, size_t pitch);
#else
extern void *stream;
#endif

#endif
