/* Threads that share out the parts of a job. */
#ifndef FRAMEPASS_KERNELS_COMPUTE_POOL_H
#define FRAMEPASS_KERNELS_COMPUTE_POOL_H

#include <stdint.h>

typedef struct thread_pool thread_pool;

/* How many cores this process may use. */
int thread_pool_cores(void);

/* `threads` counts the caller of thread_pool_run. While jobs come back to back, a thread with
 * nothing to do stays awake for `linger_ns`. NULL if memory is short. */
thread_pool *thread_pool_create(const char *name, int threads, uint64_t linger_ns);
/* Accepts NULL. */
void thread_pool_destroy(thread_pool *pool);

/* Calls run(job, part) for each part, and returns when all have ended. Jobs take turns. */
void thread_pool_run(thread_pool *pool, void (*run)(const void *job, int part), const void *job,
                     int parts);

#endif
