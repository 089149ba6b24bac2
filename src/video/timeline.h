/* Turns the timestamps of packets, whose clock may jump, into one that only runs on.
 * The video decides where a jump lands, and each sound track follows it. */
#ifndef FRAMEPASS_VIDEO_TIMELINE_H
#define FRAMEPASS_VIDEO_TIMELINE_H

#include "video/job.h"

enum { VIDEO_MAX_SOUNDS = 16 };

typedef struct timeline_track {
    int64_t offset;    /* What is added to a stamp. */
    int64_t expected;  /* Where its last packet ended. */
    int64_t jumped_at; /* The video's last jump; for sound, the last that it has followed. */
    /* Of sound only. The times are the video's. */
    bool adrift; /* It has jumped, and the video has not yet. */
    int64_t adrift_since, video_seen;
} timeline_track;

typedef struct timeline {
    int64_t longest_gap; /* A longer step forward is a jump. */
    timeline_track video, sound[VIDEO_MAX_SOUNDS];
    int64_t offset_before; /* The video's, before its last jump. */
} timeline;

/* Starts afresh, with `stamp` at `time`. */
void timeline_start(timeline *self, int64_t longest_gap, int64_t stamp, int64_t time);

/* Each takes a packet's decoding stamp, or VIDEO_NO_TIME, and gives the offset to add. */
int64_t timeline_video(timeline *self, int64_t stamp, int64_t duration);
int64_t timeline_sound(timeline *self, int track, int64_t stamp, int64_t duration);

/* The input starts again at `stamp`; that goes after the end of every track. */
void timeline_loop(timeline *self, int64_t stamp);

/* The input's own stamp for a recent time. */
int64_t timeline_stamp(const timeline *self, int64_t time);

#endif
