#include "lifecycle/traffic.h"

fpass_status traffic_write(traffic *self, uint64_t timeout_ns) {
    fpass_frame frame = FPASS_INIT(fpass_frame);
    fpass_status status = rig_write_begin(self->rig, timeout_ns, &frame);
    if (status != FPASS_AGAIN) {
        CHECK_OK(status);
        side_fill(self->rig->writer, &frame, (uint32_t)frame.sequence);
        CHECK_OK(rig_write_end(self->rig, &frame));
        self->written++;
    }
    return status;
}

fpass_status traffic_read(traffic *self, uint64_t timeout_ns) {
    fpass_frame frame = FPASS_INIT(fpass_frame);
    fpass_status status = rig_read_begin(self->rig, timeout_ns, &frame);
    if (status != FPASS_AGAIN && status != FPASS_CLOSED) {
        CHECK_OK(status);
        CHECK(frame.repeat ? frame.sequence == self->last_read : frame.sequence > self->last_read);
        side_check(self->rig->reader, &frame, (uint32_t)frame.sequence);
        CHECK_OK(rig_read_end(self->rig, &frame));
        self->last_read = frame.sequence;
        self->read += !frame.repeat;
    }
    return status;
}

void traffic_read_past(traffic *self, uint64_t sequence) {
    uint64_t deadline = os_deadline(PATIENCE);
    while (self->last_read <= sequence) {
        CHECK(traffic_read(self, PATIENCE) == FPASS_OK && os_now_ns() < deadline);
    }
}

void traffic_drain(traffic *self) {
    while (traffic_read(self, FPASS_FOREVER) != FPASS_CLOSED) {
    }
}

static void *keep_writing(void *argument) {
    traffic *self = argument;
    while (!self->stop) {
        traffic_write(self, FPASS_MS(2));
        if (self->rig->variant.mode == FPASS_LATEST) {
            os_sleep_ns(200000); /* Nothing else holds it back. */
        }
    }
    CHECK_OK(fpass_channel_close(self->rig->channel));
    gl_context_use(NULL);
    return NULL;
}

static void *keep_reading(void *argument) {
    traffic_drain(argument);
    gl_context_use(NULL);
    return NULL;
}

void traffic_start_writer(traffic *self) {
    gl_context_use(NULL);
    self->thread = thread_start(keep_writing, self);
}

void traffic_start_reader(traffic *self) {
    gl_context_use(NULL);
    self->thread = thread_start(keep_reading, self);
}

void traffic_check_counters(traffic *self) {
    fpass_counters got = rig_counters(self->rig);
    CHECK(got.written == self->written && got.read == self->read && got.waiting == 0);
    CHECK(got.written == got.read + got.dropped + got.lost);
    CHECK(self->rig->variant.mode == FPASS_LATEST || got.dropped == 0);
}

void traffic_finish_writer(traffic *self) {
    self->stop = true;
    traffic_drain(self);
    thread_join(self->thread);
    traffic_check_counters(self);
}

void traffic_finish_reader(traffic *self) {
    CHECK_OK(fpass_channel_close(self->rig->channel));
    thread_join(self->thread);
    traffic_check_counters(self);
}

static void *wait_for_a_frame(void *argument) {
    waiter *self = argument;
    fpass_frame frame = FPASS_INIT(fpass_frame);
    self->started = true;
    self->status =
        (self->writes ? rig_write_begin : rig_read_begin)(self->rig, FPASS_FOREVER, &frame);
    if (self->status == FPASS_OK) {
        (self->writes ? fpass_write_cancel : fpass_read_end)(frame.channel, &frame);
    }
    gl_context_use(NULL);
    self->done = true;
    return NULL;
}

void waiter_start(waiter *self, rig *r, bool writes) {
    *self = (waiter){.rig = r, .writes = writes};
    gl_context_use(NULL);
    self->thread = thread_start(wait_for_a_frame, self);
    while (!self->started) {
        os_sleep_ns(100000);
    }
    os_sleep_ns(MOMENT);
    CHECK(!self->done);
}

fpass_status waiter_finish(waiter *self) {
    for (uint64_t deadline = os_deadline(PATIENCE); !self->done; os_sleep_ns(100000)) {
        if (os_now_ns() > deadline) {
            FAIL("the waiting %s was never woken", self->writes ? "writer" : "reader");
        }
    }
    thread_join(self->thread);
    return self->status;
}

static struct {
    side *busy;
    pthread_t owner, guard;
    uint64_t patience_ns;
    atomic_bool ended, gave_way;
} stall;

static void *guard_the_stall(void *unused) {
    uint64_t deadline = os_deadline(stall.patience_ns);
    while (!stall.ended && os_now_ns() < deadline) {
        os_sleep_ns(200000);
    }
    stall.gave_way = !stall.ended;
    if (stall.gave_way) {
        thread_show(stall.owner);
    }
    side_open_gate(stall.busy);
    return unused;
}

void stall_start(side *busy) {
    /* The guard must give its verdict before such a gate gives way. */
    stall.patience_ns = side_gate_needs_the_driver(busy) ? PATIENCE / 5 : PATIENCE;
    busy->gate_limit_ns = stall.patience_ns * 3 / 2;
    side_close_gate(busy);
    busy->gate_limit_ns = 0;
    stall.busy = busy;
    stall.owner = pthread_self();
    stall.ended = false;
    stall.guard = thread_start(guard_the_stall, NULL);
}

void stall_end(void) {
    stall.ended = true;
    thread_join(stall.guard);
    if (stall.gave_way) {
        FAIL("a call waited for a long kernel");
    }
}

bool one_side_is_gl(const variant *v) {
    return gl_writes(v) != gl_reads(v);
}

bool cuda_writes_to_gl(const variant *v) {
    return cuda_writes(v) && gl_reads(v);
}

bool compute_writes_to_gl(const variant *v) {
    return compute_writes(v) && gl_reads(v);
}

side *only_gl_side(const rig *r) {
    if (!one_side_is_gl(&r->variant)) {
        return NULL;
    }
    return gl_writes(&r->variant) ? r->writer : r->reader;
}

fpass_queue queue_create(const side *owner) {
    if (owner->api == FPASS_API_CUDA) {
        cu_stream stream = NULL;
        cu_context popped = NULL;
        CHECK_DRIVER(owner->cu->cuCtxPushCurrent(owner->context));
        CHECK_DRIVER(owner->cu->cuStreamCreate(&stream, CU_NON_BLOCKING));
        CHECK_DRIVER(owner->cu->cuCtxPopCurrent(&popped));
        return fpass_cuda_stream(stream);
    }
    if (owner->api == FPASS_API_OPENCL) {
        cl_int error = CL_SUCCESS;
        cl_command_queue queue =
            owner->cl->clCreateCommandQueue(owner->context, owner->device_id, 0, &error);
        CHECK_DRIVER(error);
        return fpass_opencl_queue(queue);
    }
    return FPASS_NO_QUEUE;
}

void queue_destroy(const side *owner, fpass_queue queue) {
    if (queue.api == FPASS_API_CUDA) {
        CHECK_DRIVER(owner->cu->cuStreamDestroy(queue.handle));
    } else if (queue.api == FPASS_API_OPENCL) {
        CHECK_DRIVER(owner->cl->clReleaseCommandQueue(queue.handle));
    }
}

fpass_status endpoint_open_beside(const side *model, fpass_endpoint **endpoint) {
    switch (model->api) {
    case FPASS_API_CUDA:
        return fpass_cuda_open(NULL, endpoint);
    case FPASS_API_OPENCL:
        return fpass_opencl_open(&FPASS_INIT(fpass_opencl_desc, .context = model->context),
                                 endpoint);
    case FPASS_API_GL:
        gl_context_use(model->gl);
        return fpass_gl_open(NULL, endpoint);
    default:
        return fpass_cpu_open(NULL, endpoint);
    }
}

void open_endpoints(rig *r) {
    CHECK_OK(endpoint_open_beside(r->writer, &r->desc.writer));
    CHECK_OK(endpoint_open_beside(r->reader, &r->desc.reader));
}

void close_endpoints(rig *r) {
    fpass_channel_destroy(&r->channel);
    side_use(r->writer);
    fpass_endpoint_destroy(&r->desc.writer);
    side_use(r->reader);
    fpass_endpoint_destroy(&r->desc.reader);
}

void check_route(fpass_channel *channel, const char *route) {
    fpass_channel_info info = FPASS_INIT(fpass_channel_info);
    CHECK_OK(fpass_channel_get_info(channel, &info));
    assert_string_equal(info.route, route);
}
