#include "video/timeline.h"

#include <stdlib.h>

/* How far stamps may stray through reordering and rounding. */
#define JITTER (250 * VIDEO_MS)
/* How far apart a container may put sound and video of the same moment. */
#define INTERLEAVE (2 * VIDEO_SECOND)

void timeline_start(timeline *self, int64_t longest_gap, int64_t stamp, int64_t time) {
    timeline_track track = {.offset = time - stamp, .expected = VIDEO_NO_TIME};
    *self = (timeline){.longest_gap = longest_gap, .video = track, .jumped_at = VIDEO_NO_TIME};
    for (int i = 0; i < VIDEO_MAX_SOUNDS; i++) {
        self->sound[i] = track;
    }
}

int64_t timeline_video(timeline *self, int64_t stamp, int64_t duration) {
    timeline_track *video = &self->video;
    if (stamp == VIDEO_NO_TIME) {
        video->expected += video->expected == VIDEO_NO_TIME ? 0 : duration;
        return video->offset;
    }
    if (video->expected != VIDEO_NO_TIME) {
        int64_t step = stamp + video->offset - video->expected;
        if (step < -JITTER - duration || step > self->longest_gap) {
            self->jumped_at = video->expected;
            self->offset_before = video->offset;
            video->offset -= step;
        }
    }
    video->expected = stamp + video->offset + duration;
    return video->offset;
}

static void follow_video(const timeline *self, timeline_track *sound, int64_t stamp) {
    const timeline_track *video = &self->video;
    int64_t with_video = stamp + video->offset;
    bool continuous = llabs(stamp + sound->offset - sound->expected) < JITTER;
    bool just_jumped =
        self->jumped_at != VIDEO_NO_TIME && video->expected - self->jumped_at < INTERLEAVE;
    if (continuous && just_jumped && !sound->adrift) {
        return; /* It is from before the video's jump. */
    }
    bool beside_video = llabs(with_video - video->expected) < INTERLEAVE;
    bool steps_back = with_video < sound->expected - JITTER;
    bool long_adrift = continuous && self->jumped_at != VIDEO_NO_TIME && !sound->adrift;
    if (beside_video && (!steps_back || just_jumped || long_adrift)) {
        sound->offset = video->offset;
        sound->adrift = false;
    } else if (!continuous) {
        sound->offset = sound->expected - stamp;
        sound->adrift = true;
    }
}

int64_t timeline_sound(timeline *self, int track, int64_t stamp, int64_t duration) {
    timeline_track *sound = &self->sound[track];
    if (stamp == VIDEO_NO_TIME) {
        return sound->offset;
    }
    if (sound->expected == VIDEO_NO_TIME) {
        sound->offset = self->video.offset;
    } else if (self->video.expected != VIDEO_NO_TIME) {
        follow_video(self, sound, stamp);
    }
    sound->expected = stamp + sound->offset + duration;
    return sound->offset;
}

void timeline_loop(timeline *self, int64_t stamp) {
    timeline before = *self;
    int64_t end = before.video.expected;
    for (int i = 0; i < VIDEO_MAX_SOUNDS; i++) {
        end = before.sound[i].expected > end ? before.sound[i].expected : end;
    }
    if (end != VIDEO_NO_TIME) {
        timeline_start(self, before.longest_gap, stamp, end);
        self->jumped_at = end;
        self->offset_before = before.video.offset;
    }
}

int64_t timeline_stamp(const timeline *self, int64_t time) {
    return time - (time < self->jumped_at ? self->offset_before : self->video.offset);
}
