#include "kernels/compute/pool.h"

#include "driver/os.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { CLOSE_BEHIND = 4 };

struct thread_pool {
    pthread_mutex_t turn; /* Held for the whole of a job. */
    pthread_mutex_t lock; /* Only for going to sleep and waking. */
    pthread_cond_t posted, finished;
    uint64_t linger_ns, last_end_ns;
    atomic_bool in_a_run; /* The last job came close behind the one before. */

    /* Fixed while any part is unfinished. */
    void (*run)(const void *job, int part);
    const void *job;
    int parts;

    atomic_int untaken, unfinished;
    atomic_bool stopping;
    int workers;
    pthread_t threads[];
};

int thread_pool_cores(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

static void wake(thread_pool *pool, pthread_cond_t *sleepers) {
    pthread_mutex_lock(&pool->lock);
    pthread_cond_broadcast(sleepers);
    pthread_mutex_unlock(&pool->lock);
}

static void await(thread_pool *pool, bool (*holds)(thread_pool *), pthread_cond_t *change) {
    for (uint64_t end_ns = os_deadline(pool->linger_ns); pool->in_a_run && os_now_ns() < end_ns;
         sched_yield()) {
        if (holds(pool)) {
            return;
        }
    }
    pthread_mutex_lock(&pool->lock);
    while (!holds(pool)) {
        pthread_cond_wait(change, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
}

static bool has_news(thread_pool *pool) {
    return pool->untaken > 0 || pool->stopping;
}

static bool has_finished(thread_pool *pool) {
    return pool->unfinished == 0;
}

static void take_parts(thread_pool *pool) {
    for (int left = pool->untaken; left > 0; left = pool->untaken) {
        if (atomic_compare_exchange_weak(&pool->untaken, &left, left - 1)) {
            pool->run(pool->job, pool->parts - left);
            if (--pool->unfinished == 0) {
                wake(pool, &pool->finished);
            }
        }
    }
}

static void *work(void *argument) {
    thread_pool *pool = argument;
    while (!pool->stopping) {
        take_parts(pool);
        await(pool, has_news, &pool->posted);
    }
    return NULL;
}

thread_pool *thread_pool_create(const char *name, int threads, uint64_t linger_ns) {
    thread_pool *pool = calloc(1, sizeof *pool + (size_t)threads * sizeof(pthread_t));
    if (!pool) {
        return NULL;
    }
    pthread_mutex_init(&pool->turn, NULL);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->posted, NULL);
    pthread_cond_init(&pool->finished, NULL);
    pool->linger_ns = linger_ns;
    while (pool->workers < threads - 1 &&
           os_thread_start(&pool->threads[pool->workers], name, work, pool)) {
        pool->workers++;
    }
    return pool;
}

void thread_pool_destroy(thread_pool *pool) {
    if (!pool) {
        return;
    }
    pool->stopping = true;
    wake(pool, &pool->posted);
    for (int i = 0; i < pool->workers; i++) {
        pthread_join(pool->threads[i], NULL);
    }
    pthread_cond_destroy(&pool->finished);
    pthread_cond_destroy(&pool->posted);
    pthread_mutex_destroy(&pool->lock);
    pthread_mutex_destroy(&pool->turn);
    free(pool);
}

void thread_pool_run(thread_pool *pool, void (*run)(const void *job, int part), const void *job,
                     int parts) {
    pthread_mutex_lock(&pool->turn);
    pool->in_a_run = os_now_ns() - pool->last_end_ns < CLOSE_BEHIND * pool->linger_ns;
    pool->run = run;
    pool->job = job;
    pool->parts = parts;
    pool->unfinished = parts;
    pool->untaken = parts;
    if (parts > 1) {
        wake(pool, &pool->posted);
    }
    take_parts(pool);
    await(pool, has_finished, &pool->finished);
    pool->last_end_ns = os_now_ns();
    pthread_mutex_unlock(&pool->turn);
}
