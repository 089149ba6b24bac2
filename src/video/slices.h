/* Threads for the slices of an MPEG-2 picture.
 *
 * libavcodec decodes one such picture at a time, and its own threads sleep after each. Waking them
 * takes a third of a 1080i picture's time, so these stay awake until the next one is due. */
#ifndef FRAMEPASS_VIDEO_SLICES_H
#define FRAMEPASS_VIDEO_SLICES_H

#include "kernels/compute/pool.h"
#include "video/av.h"

/* Takes over an open decoder's slices, and its `opaque`. Destroy the pool after the decoder.
 * NULL, with the decoder unchanged, where there is nothing to gain. */
thread_pool *slices_take_over(AVCodecContext *codec);

#endif
