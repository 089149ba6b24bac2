#include "video/timeline.h"

#include <stdlib.h>

/* How far stamps may stray through reordering and rounding. */
#define JITTER (250 * VIDEO_MS)
/* How far apart a container may put sound and video of the same moment. */
#define INTERLEAVE (2 * VIDEO_SECOND)

void timeline_start(timeline *self, int64_t longest_gap, int64_t stamp, int64_t time) {
    timeline_track track = {
        .offset = time - stamp, .expected = VIDEO_NO_TIME, .jumped_at = VIDEO_NO_TIME};
    *self = (timeline){.longest_gap = longest_gap, .video = track};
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
            video->jumped_at = video->expected;
            self->offset_before = video->offset;
            video->offset -= step;
        }
    }
    video->expected = stamp + video->offset + duration;
    return video->offset;
}

/* Either stream may meet a jump first. Until both have, each carries on from its own last packet.
 */
static void follow_video(const timeline *self, timeline_track *sound, int64_t stamp) {
    const timeline_track *video = &self->video;
    int64_t step = stamp + sound->offset - sound->expected;
    /* During a silence the video goes on; at a jump it has no time to. */
    bool leaps = step > self->longest_gap && step / 2 > video->expected - sound->video_seen;
    bool jumps = leaps || step < -JITTER;
    bool video_jumped = sound->jumped_at != video->jumped_at;
    bool due = video_jumped ? sound->adrift || llabs(step) > JITTER ||
                                  video->expected - video->jumped_at > INTERLEAVE
                            : sound->adrift && video->expected - sound->adrift_since > INTERLEAVE;
    if (due && llabs(stamp + video->offset - video->expected) < INTERLEAVE) {
        sound->offset = video->offset;
        sound->jumped_at = video->jumped_at;
        sound->adrift = false;
    } else if (jumps) {
        sound->offset -= step;
        sound->adrift = true;
        sound->adrift_since = video->expected;
    }
}

int64_t timeline_sound(timeline *self, int track, int64_t stamp, int64_t duration) {
    timeline_track *sound = &self->sound[track];
    if (stamp == VIDEO_NO_TIME) {
        return sound->offset;
    }
    if (sound->expected == VIDEO_NO_TIME) {
        sound->offset = self->video.offset;
        sound->jumped_at = self->video.jumped_at;
    } else if (self->video.expected != VIDEO_NO_TIME) {
        follow_video(self, sound, stamp);
    }
    sound->expected = stamp + sound->offset + duration;
    sound->video_seen =
        self->video.expected == VIDEO_NO_TIME ? sound->expected : self->video.expected;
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
        self->video.jumped_at = end;
        self->offset_before = before.video.offset;
    }
}

int64_t timeline_stamp(const timeline *self, int64_t time) {
    return time - (time < self->video.jumped_at ? self->offset_before : self->video.offset);
}
