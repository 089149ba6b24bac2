/* Threads that share out the parts of a job. */
#ifndef FRAMEPASS_KERNELS_COMPUTE_POOL_H
#define FRAMEPASS_KERNELS_COMPUTE_POOL_H

typedef struct thread_pool thread_pool;

/* `threads` counts the caller of thread_pool_run. NULL if memory is short. */
thread_pool *thread_pool_create(int threads);
void thread_pool_destroy(thread_pool *pool);

/* Calls run(job, part) for each part, and returns when all have ended. Jobs take turns. */
void thread_pool_run(thread_pool *pool, void (*run)(const void *job, int part), const void *job,
                     int parts);

#endif
