#include "video/rate.h"

#include <stdlib.h>

#define SURVEY_BYTES (INT64_C(1) << 30)
enum { SLOWEST_FIELD_RATE = 48 };

static AVRational scaled(AVRational rate, int numerator, int denominator) {
    return av_mul_q(rate, (AVRational){numerator, denominator});
}

static AVRational opening_rate(AVRational frame_rate, const fpass_frame *pictures, int count) {
    int fields[RATE_PICTURES] = {0};
    for (int i = 0; i < count; i++) {
        fields[i] = tag_of(&pictures[i]).fields;
        if (fields[i] == 1) {
            return scaled(frame_rate, 2, 1);
        }
    }
    if (count < RATE_PICTURES || fields[0] != fields[2] || fields[1] != fields[3]) {
        return frame_rate;
    }
    /* Pulldown, unless the container has stated the film's own rate already. */
    AVRational film_rate = scaled(frame_rate, 4, fields[0] + fields[1]);
    int64_t step = (pictures[2].meta.timestamp_ns - pictures[0].meta.timestamp_ns) / 2;
    int64_t film_error = llabs(step - av_rescale_q(1, av_inv_q(film_rate), NANOSECONDS));
    int64_t frame_error = llabs(step - av_rescale_q(1, av_inv_q(frame_rate), NANOSECONDS));
    return film_error < frame_error ? film_rate : frame_rate;
}

/* Reads headers, without decoding, up to the first stretch that has more pictures a second. */
static AVRational survey(pipeline *pipe, input *source, AVCodecParserContext *parser,
                         AVCodecContext *codec, AVPacket *packet) {
    bool doubles = pipe->controls.method != DEINTERLACE_OFF && !pipe->options.first_fields_only;
    AVRational first = {0, 1};
    parser->flags |= PARSER_FLAG_COMPLETE_FRAMES;
    for (int64_t bytes = 0; bytes < SURVEY_BYTES && input_read(source, packet);
         av_packet_unref(packet)) {
        bytes += packet->size;
        if (packet->stream_index != INPUT_VIDEO) {
            continue;
        }
        uint8_t *parsed = NULL;
        int size = 0;
        av_parser_parse2(parser, codec, &parsed, &size, packet->data, packet->size, AV_NOPTS_VALUE,
                         AV_NOPTS_VALUE, -1);
        first = ratio_is_set(first) ? first : codec->framerate;
        bool changed = ratio_is_set(first) && av_cmp_q(first, codec->framerate) != 0;
        AVRational rate = changed ? codec->framerate : pipe->rate;
        /* Damage can mimic either sign in a single header, so the key frames decide. */
        if (packet->flags & AV_PKT_FLAG_KEY) {
            bool interlaced = parser->field_order > AV_FIELD_PROGRESSIVE && parser->repeat_pict < 2;
            rate = interlaced && doubles ? scaled(rate, 2, 1) : rate;
            if (av_cmp_q(rate, pipe->rate) > 0 && av_q2d(rate) <= 60) {
                return rate;
            }
        }
    }
    return (AVRational){0, 1};
}

/* A broadcast or a DVD that opens with film may go on with video, which needs the field rate. */
static AVRational later_rate(pipeline *pipe) {
    const AVCodecParameters *stream = pipe->info->video;
    input *source = input_open(pipe->job, &pipe->options.input);
    AVCodecParserContext *parser = av_parser_init(stream->codec_id);
    AVCodecContext *codec = decoder_context(NULL, stream);
    AVPacket *packet = av_packet_alloc();
    AVRational rate = {0, 1};
    if (source && parser && codec && packet) {
        rate = survey(pipe, source, parser, codec, packet);
    }
    av_packet_free(&packet);
    avcodec_free_context(&codec);
    av_parser_close(parser);
    input_close(&source);
    return rate;
}

AVRational rate_choose(pipeline *pipe, const fpass_frame *pictures, int count) {
    const input_info *info = pipe->info;
    AVRational rate = opening_rate(pipe->rate, pictures, count);
    /* The mean of uneven times can have terms too large for some codecs. */
    if (rate.den > 2 * 1001) {
        av_reduce(&rate.num, &rate.den, rate.num, rate.den, UINT16_MAX / 2);
    }
    bool may_switch = info->broadcast || info->video->codec_id == AV_CODEC_ID_MPEG2VIDEO;
    if (may_switch && info->seekable && !pipe->options.first_fields_only &&
        av_q2d(rate) < SLOWEST_FIELD_RATE) {
        AVRational later = later_rate(pipe);
        return av_cmp_q(later, rate) > 0 ? later : rate;
    }
    return rate;
}
