/* Negative controls: the stand-in notices each kind of mistake that it is there to catch. */
#include "faults/ledger.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const cuda_driver *cu;
static cu_stream streams[2];
static cu_pointer memory;

static void enter_cuda(void) {
    const char *why = NULL;
    cu_context context = NULL;
    cu = cuda_driver_load(&why);
    CHECK_DRIVER(cu->cuCtxCreate(&context, 0, 0));
    CHECK_DRIVER(cu->cuStreamCreate(&streams[0], CU_NON_BLOCKING));
    CHECK_DRIVER(cu->cuStreamCreate(&streams[1], CU_NON_BLOCKING));
    CHECK_DRIVER(cu->cuMemAlloc(&memory, 16));
}

static uint8_t first_byte(cu_stream stream) {
    uint8_t byte = 0;
    CHECK_DRIVER(cu->cuMemcpyAsync((cu_pointer)&byte, memory, 1, stream));
    return byte;
}

static void a_missing_wait_reads_old_bytes(rig *r) {
    (void)r;
    enter_cuda();
    cu_event event = NULL;
    CHECK_DRIVER(cu->cuEventCreate(&event, CU_EVENT_UNTIMED));
    CHECK_DRIVER(cu->cuMemsetD8Async(memory, 7, 16, streams[0]));
    CHECK_DRIVER(cu->cuEventRecord(event, streams[0]));
    CHECK(first_byte(streams[1]) != 7);
    CHECK_DRIVER(cu->cuStreamWaitEvent(streams[1], event, 0));
    CHECK(first_byte(streams[1]) == 7);
}

static void what_a_context_takes_with_it_counts_as_leaked(rig *r) {
    (void)r;
    unsigned before = standin_count().objects;
    cu_context context = NULL;
    enter_cuda();
    CHECK_DRIVER(cu->cuCtxGetCurrent(&context));
    CHECK_DRIVER(cu->cuCtxDestroy(context));
    CHECK(standin_count().objects == before + 3);
}

static void overrun(void) {
    cu->cuMemsetD8Async(memory, 0, 17, streams[0]);
}

static void use_after_free(void) {
    cu->cuMemFree(memory);
    cu->cuMemsetD8Async(memory, 0, 1, streams[0]);
}

static void use_a_destroyed_stream(void) {
    cu->cuStreamDestroy(streams[0]);
    cu->cuStreamQuery(streams[0]);
}

static void record_across_contexts(void) {
    cu_context other = NULL;
    cu_event event = NULL;
    cu->cuCtxCreate(&other, 0, 1);
    cu->cuEventCreate(&event, 0);
    cu->cuEventRecord(event, streams[0]);
}

static void register_without_gl(void) {
    cu_resource resource = NULL;
    cu->cuGraphicsGLRegisterBuffer(&resource, 1, 0);
}

static void import_a_stray_descriptor(void) {
    cu_semaphore semaphore = NULL;
    cu->cuImportExternalSemaphore(&semaphore, &(cu_semaphore_import){.handle.fd = STDERR_FILENO});
}

static void check_caught(void (*mistake)(void), const char *rule) {
    int output[2];
    CHECK(pipe(output) == 0);
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        dup2(output[1], STDERR_FILENO);
        enter_cuda();
        mistake();
        _exit(0);
    }
    close(output[1]);
    int status = 0;
    char message[200] = "";
    CHECK(waitpid(child, &status, 0) == child && WTERMSIG(status) == SIGABRT);
    CHECK(read(output[0], message, sizeof message - 1) > 0);
    CHECK_CONTAINS(message, rule);
    close(output[0]);
}

static void broken_rules_abort(rig *r) {
    (void)r;
    check_caught(overrun, "must fit");
    check_caught(use_after_free, "freed");
    check_caught(use_a_destroyed_stream, "no live stream");
    check_caught(record_across_contexts, "one context");
    check_caught(register_without_gl, "GL context");
    check_caught(import_a_stray_descriptor, "descriptor of its own");
}

int main(int argc, char **argv) {
    static const suite_test tests[] = {
        SUITE_TEST(a_missing_wait_reads_old_bytes, ONCE, NULL),
        SUITE_TEST(what_a_context_takes_with_it_counts_as_leaked, ONCE, NULL),
        SUITE_TEST(broken_rules_abort, ONCE, NULL),
    };
    return suite_main(argc, argv, tests, COUNT_OF(tests));
}
