#include "kernels/compute/pool.h"

#include "driver/os.h"

#include <stdlib.h>

struct thread_pool {
    pthread_mutex_t turn; /* Held for the whole of a job. */
    pthread_mutex_t lock;
    pthread_cond_t posted, finished;
    void (*run)(const void *job, int part);
    const void *job;
    int parts, taken, done;
    bool stopping;
    int workers;
    pthread_t threads[];
};

/* Called with the lock held. */
static void take_parts(thread_pool *pool) {
    while (pool->taken < pool->parts) {
        int part = pool->taken++;
        pthread_mutex_unlock(&pool->lock);
        pool->run(pool->job, part);
        pthread_mutex_lock(&pool->lock);
        if (++pool->done == pool->parts) {
            pthread_cond_signal(&pool->finished);
        }
    }
}

static void *work(void *argument) {
    thread_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    for (take_parts(pool); !pool->stopping; take_parts(pool)) {
        pthread_cond_wait(&pool->posted, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

thread_pool *thread_pool_create(int threads) {
    thread_pool *pool = calloc(1, sizeof *pool + (size_t)threads * sizeof(pthread_t));
    if (!pool) {
        return NULL;
    }
    pthread_mutex_init(&pool->turn, NULL);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->posted, NULL);
    pthread_cond_init(&pool->finished, NULL);
    while (pool->workers < threads - 1 &&
           os_thread_start(&pool->threads[pool->workers], "fpass-kernel", work, pool)) {
        pool->workers++;
    }
    return pool;
}

void thread_pool_destroy(thread_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->posted);
    pthread_mutex_unlock(&pool->lock);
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
    pthread_mutex_lock(&pool->lock);
    pool->run = run;
    pool->job = job;
    pool->parts = parts;
    pool->taken = pool->done = 0;
    if (parts > 1) {
        pthread_cond_broadcast(&pool->posted);
    }
    take_parts(pool);
    while (pool->done < parts) {
        pthread_cond_wait(&pool->finished, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    pthread_mutex_unlock(&pool->turn);
}
