/* What every GL-side call does first: it checks the context, and does the chores that
 * only a thread with that context can do. */
#include "channel/channel.h"

#include "endpoint/gl.h"
#include "route/janitor.h"
#include "route/rescue.h"

fpass_status gl_side_check(fpass_endpoint *gl) {
    fpass_status status = gl_check_current(gl);
    if (status != FPASS_ERROR_DEVICE) {
        return status;
    }
    failure loss;
    failure_keep(&loss, status);
    rescue_from_lost_gl();
    for (fpass_channel *each = NULL; (each = channel_next_of(gl, each));) {
        channel_lock(each);
        channel_fail(each, failure_report(&loss));
        channel_unlock(each);
    }
    return failure_report(&loss);
}

static fpass_status enter_gl(fpass_endpoint *gl) {
    TRY(gl_side_check(gl));
    if (gl->has_resizes || gl->has_put_off_resizes) {
        gl->has_resizes = false;
        gl->has_put_off_resizes = false;
        for (fpass_channel *each = NULL; (each = channel_next_of(gl, each));) {
            channel_apply_resize(each);
        }
    }
    janitor_collect(gl);
    return FPASS_OK;
}

fpass_status channel_enter_side(fpass_channel *channel, side which) {
    return channel_side_is_gl(channel, which) ? enter_gl(channel->pair.endpoint[which]) : FPASS_OK;
}

fpass_status fpass_gl_service(fpass_endpoint *gl) {
    TRY(endpoint_check_api(gl, FPASS_API_GL));
    return enter_gl(gl);
}
