/* When each decoded frame is shown, and how frames fall on the even grid of a converted file. */
#ifndef FRAMEPASS_VIDEO_CADENCE_H
#define FRAMEPASS_VIDEO_CADENCE_H

#include "video/job.h"

#include <libavutil/rational.h>

/* The caller sets the first four members, then calls cadence_restart. */
typedef struct cadence {
    AVRational stream_rate, average_rate; /* What the container says; the second may be unset. */
    int64_t longest_gap;
    bool closes_gaps; /* A gap means lost frames, and no sound needs it kept. */

    AVRational rate; /* Frames a second now, where a frame is two fields. */
    int64_t previous, expected, closed, sought;
    int odd_steps; /* In a row. */
} cadence;

typedef struct cadence_frame {
    int64_t stamp, next_stamp; /* Either may be VIDEO_NO_TIME. */
    int64_t reached;           /* How far the packets had got when it came out, or VIDEO_NO_TIME. */
    int fields;                /* Two, or more under pulldown. */
    bool key;
    AVRational codec_rate;
} cadence_frame;

/* `time` goes to the next frame if it has no stamp. */
void cadence_restart(cadence *self, int64_t time);

/* From the time of the restart on, times rise strictly, whatever the stamps are. */
void cadence_place(cadence *self, const cadence_frame *frame, int64_t *time, int64_t *duration);

typedef struct grid {
    AVRational rate;
    int64_t origin;
    int64_t filled; /* Slots so far. */
} grid;

/* How many slots go to a picture of that duration which the next replaces at `end`. Jitter in
 * the times repeats or drops nothing. */
int64_t grid_take(grid *self, int64_t duration, int64_t end);

#endif
