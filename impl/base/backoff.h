/* Polling that yields the CPU at first, and sleeps once the wait has become long. */
#ifndef REBLAS_BASE_BACKOFF_H
#define REBLAS_BASE_BACKOFF_H

#include "base/clock.h"

#include <sched.h>
#include <stdbool.h>

enum { BACKOFF_SPIN_NS = 2000000, BACKOFF_SLEEP_NS = 100000 };

/* Zero-initialize it, and again after each poll that makes progress. */
struct backoff {
    int64_t start_ns;
    bool is_sleeping;
};

static inline void back_off(struct backoff *backoff)
{
    const int64_t now = get_time_ns();
    if (!backoff->start_ns)
        backoff->start_ns = now;
    backoff->is_sleeping = now - backoff->start_ns > BACKOFF_SPIN_NS;
    if (backoff->is_sleeping)
        nanosleep(&(struct timespec){0, BACKOFF_SLEEP_NS}, NULL);
    else
        sched_yield();
}

#endif
