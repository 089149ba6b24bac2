/* Resizing. Every slot gets new storage at once, and changes over when it comes free. */
#include "channel/channel.h"

#include "endpoint/gl.h"

/* Under the build lock. The channel's lock is let go while storage is made. */
static fpass_status build_wanted_layout(fpass_channel *channel) {
    frame_layout layout = channel->wanted_layout;
    const route *way = channel->choice.taken;
    storage *made[FPASS_MAX_SLOTS];
    channel_unlock(channel);
    fpass_status status = route_build(way, &channel->pair, &layout, made);
    channel_lock(channel);
    if (status == FPASS_OK) {
        channel->layout = layout;
    } else if (layout_equal(&layout, &channel->wanted_layout)) {
        channel->wanted_layout = channel->layout;
    }
    channel->resize_pending = !layout_equal(&channel->layout, &channel->wanted_layout);
    if (status == FPASS_OK) {
        channel_set_storage(channel, made);
        return FPASS_OK;
    }
    failure cause;
    failure_keep(&cause, status);
    channel_changed(channel);
    return failure_report(&cause);
}

static fpass_status build_pending(fpass_channel *channel) {
    fpass_status status = FPASS_OK;
    while (channel->resize_pending && !channel_is_detached(channel)) {
        status = build_wanted_layout(channel);
    }
    return status;
}

void channel_apply_resize(fpass_channel *channel) {
    pthread_mutex_lock(&channel->build_lock);
    channel_lock(channel);
    fpass_status status = build_pending(channel);
    if (status != FPASS_OK) {
        failure_keep(&channel->resize_failure, status);
    }
    channel_unlock(channel);
    pthread_mutex_unlock(&channel->build_lock);
}

static fpass_status request_layout(fpass_channel *channel, const frame_layout *layout) {
    if (channel->failure.status != FPASS_OK) {
        return failure_report(&channel->failure);
    }
    if (channel->closed) {
        return FPASS_CLOSED;
    }
    if (!layout_equal(layout, &channel->wanted_layout)) {
        channel->wanted_layout = *layout;
        channel->resize_pending = true;
        channel->resize_failure.status = FPASS_OK;
        channel_changed(channel);
    }
    return FPASS_OK;
}

static fpass_status resize(fpass_channel *channel, const frame_layout *layout) {
    TRY(channel_check_layout(&channel->pair, layout));
    side gl_side = pairing_gl_side(&channel->pair);
    fpass_endpoint *gl = gl_side == SIDES ? NULL : channel->pair.endpoint[gl_side];
    bool builds_here = !gl || gl_check_current(gl) == FPASS_OK;
    if (builds_here) {
        pthread_mutex_lock(&channel->build_lock);
    }
    channel_lock(channel);
    fpass_status status = request_layout(channel, layout);
    if (status == FPASS_OK && builds_here) {
        status = build_pending(channel);
    } else if (status == FPASS_OK) {
        gl->has_resizes = true;
    }
    channel_unlock(channel);
    if (builds_here) {
        pthread_mutex_unlock(&channel->build_lock);
    }
    return status;
}

fpass_status fpass_channel_resize(fpass_channel *channel, fpass_format format, uint32_t width,
                                  uint32_t height) {
    TRY(channel_check(channel));
    frame_layout layout;
    TRY(layout_of_image(format, width, height, &layout));
    return resize(channel, &layout);
}

fpass_status fpass_channel_resize_buffer(fpass_channel *channel, uint64_t bytes) {
    TRY(channel_check(channel));
    frame_layout layout;
    TRY(layout_of_buffer(bytes, &layout));
    return resize(channel, &layout);
}
