/* What framepass needs of the operating system, beyond pthreads' locks. */
#ifndef FRAMEPASS_DRIVER_OS_H
#define FRAMEPASS_DRIVER_OS_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A monotonic clock. */
uint64_t os_now_ns(void);
/* The time `timeout_ns` from now; UINT64_MAX stays for ever. */
uint64_t os_deadline(uint64_t timeout_ns);
void os_sleep_ns(uint64_t duration_ns);

/* A condition variable that waits by os_now_ns. */
void os_cond_init(pthread_cond_t *cond);
void os_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *mutex, uint64_t deadline_ns);

/* Starts a thread that takes none of the program's signals. */
bool os_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);
void os_thread_join(pthread_t thread);

/* Libraries stay loaded: GPU drivers do not survive being unloaded. */
void *os_library_open(const char *name);
/* NULL unless the program has loaded it already. */
void *os_library_find(const char *name);
/* Stores the symbol, or NULL, in the function pointer at `function`. */
bool os_library_symbol(void *library, const char *name, void *function);

/* A descriptor that is readable while it is raised; -1 on failure. */
int os_flag_open(void);
void os_flag_set(int flag, bool raised);
void os_close(int fd);

int os_duplicate(int fd);
/* Whether `fd` is still the open file that `twin` was duplicated from. */
bool os_is_duplicate(int fd, int twin);

/* Whole pages, faulted in now so that the first frame is not slow. */
void *os_pages_allocate(size_t bytes);
void os_pages_free(void *pages, size_t bytes);
uint64_t os_memory_bytes(void);

/* Changes in a forked child, so that objects can tell that they are the parent's. */
unsigned os_process_epoch(void);

#endif
