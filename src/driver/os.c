#include "driver/os.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { NS_PER_SECOND = 1000000000 };

/* These calls are made under locks, which a cancelled thread would take to its grave. */
static int defer_cancellation(void) {
    int before = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
    return before;
}

static struct timespec to_timespec(uint64_t ns) {
    return (struct timespec){.tv_sec = (time_t)(ns / NS_PER_SECOND),
                             .tv_nsec = (long)(ns % NS_PER_SECOND)};
}

uint64_t os_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t os_deadline(uint64_t timeout_ns) {
    uint64_t now = os_now_ns();
    return timeout_ns > UINT64_MAX - now ? UINT64_MAX : now + timeout_ns;
}

void os_sleep_ns(uint64_t duration_ns) {
    struct timespec left = to_timespec(duration_ns);
    while (nanosleep(&left, &left) != 0 && errno == EINTR) {
    }
}

void os_cond_init(pthread_cond_t *cond) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(cond, &attributes);
    pthread_condattr_destroy(&attributes);
}

void os_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, uint64_t deadline_ns) {
    int cancel_state = defer_cancellation();
    if (deadline_ns == UINT64_MAX) {
        pthread_cond_wait(cond, mutex);
    } else {
        struct timespec deadline = to_timespec(deadline_ns);
        pthread_cond_timedwait(cond, mutex, &deadline);
    }
    pthread_setcancelstate(cancel_state, NULL);
}

bool os_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) {
        pthread_setname_np(*thread, name);
    }
    return started;
}

void os_thread_join(pthread_t thread) {
    int cancel_state = defer_cancellation();
    pthread_join(thread, NULL);
    pthread_setcancelstate(cancel_state, NULL);
}

void *os_library_open(const char *name) {
    return dlopen(name, RTLD_NOW | RTLD_LOCAL);
}

void *os_library_find(const char *name) {
    return dlopen(name, RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD);
}

bool os_library_symbol(void *library, const char *name, void *function) {
    void *symbol = dlsym(library, name);
    memcpy(function, &symbol, sizeof symbol);
    return symbol != NULL;
}

int os_flag_open(void) {
    return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

void os_flag_set(int flag, bool raised) {
    eventfd_t count = 0;
    int cancel_state = defer_cancellation();
    if (raised) {
        eventfd_write(flag, 1);
    } else {
        eventfd_read(flag, &count);
    }
    pthread_setcancelstate(cancel_state, NULL);
}

void os_close(int fd) {
    if (fd >= 0) {
        close(fd);
    }
}

int os_duplicate(int fd) {
    return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

/* Duplicates share their status flags, so a change to one shows in the other. */
bool os_is_duplicate(int fd, int twin) {
    int flags = fcntl(twin, F_GETFL);
    if (flags < 0 || fcntl(fd, F_GETFL) != flags) {
        return false;
    }
    fcntl(twin, F_SETFL, flags ^ O_APPEND);
    bool follows = fcntl(fd, F_GETFL) == (flags ^ O_APPEND);
    fcntl(twin, F_SETFL, flags);
    return follows;
}

void *os_pages_allocate(size_t bytes) {
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

void os_pages_free(void *pages, size_t bytes) {
    if (pages) {
        munmap(pages, bytes);
    }
}

uint64_t os_memory_bytes(void) {
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}

static atomic_uint process_epoch;

static void enter_child(void) {
    process_epoch++;
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, enter_child);
}

unsigned os_process_epoch(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    return process_epoch;
}
