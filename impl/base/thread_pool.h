/* A thread pool for host copies. Its threads start on demand, exit when idle, and block all signals
 * except memory faults. */
#ifndef REBLAS_BASE_THREAD_POOL_H
#define REBLAS_BASE_THREAD_POOL_H

#include <pthread.h>
#include <stdbool.h>

enum { MAX_POOL_THREADS = 16 };

/* Starts a thread with all signals blocked and the default floating-point environment. */
bool start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

/* get_cpu_count returns the number of CPUs that the process may use. get_pool_thread_count limits
 * that number to MAX_POOL_THREADS. */
int get_cpu_count(void);
int get_pool_thread_count(void);

/* Runs `work(job)` on the calling thread and on up to `thread_count` - 1 pool threads, and returns
 * when all have finished. No pool thread is guaranteed to take part, so `work` must claim items of
 * `job` until none is left. */
void run_on_thread_pool(int thread_count, void (*work)(void *), void *job);

#endif
