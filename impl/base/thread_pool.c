#include "base/thread_pool.h"

#include "base/clock.h"
#include "base/common.h"
#include "base/float_environment.h"
#include "base/once.h"
#include "base/ranks.h"

#include <sched.h>
#include <signal.h>
#include <unistd.h>

/* A call issues its copies in quick succession, and waking a thread takes as long as copying a
 * megabyte, so a pool thread spins for SPIN_NS after each job. */
enum { SPIN_NS = 300000 };

/* A process whose main thread has called pthread_exit ends only when every pool thread has exited.
 */
enum { IDLE_TIMEOUT_SECONDS = 1 };

static struct {
    pthread_mutex_t job_lock; /* held by the thread that posted the job */
    pthread_mutex_t sleep_lock;
    pthread_cond_t job_posted;
    void (*work)(void *);
    void *job;
    atomic_int thread_count;
    atomic_int open_tickets;    /* each ticket lets one pool thread join the job */
    atomic_int pending_tickets; /* tickets, open or acquired, that the job still waits for */
} pool = {.job_lock = PTHREAD_MUTEX_INITIALIZER,
          .sleep_lock = PTHREAD_MUTEX_INITIALIZER,
          .job_posted = PTHREAD_COND_INITIALIZER};

static int cpu_count = 1;

/* MPI ranks that are not bound to their own cores divide the node's CPUs evenly. */
static void count_cpus(void)
{
    cpu_set_t allowed;
    const int64_t cpus_per_rank = max_i64(sysconf(_SC_NPROCESSORS_ONLN) / get_local_size(), 1);
    cpu_count = (int)(sched_getaffinity(0, sizeof allowed, &allowed) == 0
                          ? min_i64(CPU_COUNT(&allowed), cpus_per_rank)
                          : cpus_per_rank);
}

int get_cpu_count(void)
{
    ONCE(count_cpus);
    return cpu_count;
}

int get_pool_thread_count(void) { return (int)min_i64(get_cpu_count(), MAX_POOL_THREADS); }

/* Wakes at most two pool threads, each of which wakes two more, so that no thread spends long
 * signaling. */
static void wake_threads(void)
{
    pthread_mutex_lock(&pool.sleep_lock);
    pthread_mutex_unlock(&pool.sleep_lock);
    for (int woken = 0; woken < 2 && woken < pool.open_tickets; ++woken)
        pthread_cond_signal(&pool.job_posted);
}

static bool try_acquire_ticket(void)
{
    int open_tickets = pool.open_tickets;
    while (open_tickets > 0 &&
           !atomic_compare_exchange_weak(&pool.open_tickets, &open_tickets, open_tickets - 1))
        ;
    return open_tickets > 0;
}

/* Returns false after IDLE_TIMEOUT_SECONDS without a job. */
static bool acquire_ticket(void)
{
    for (const int64_t deadline = get_time_ns() + SPIN_NS; get_time_ns() < deadline; sched_yield())
        if (try_acquire_ticket())
            return true;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += IDLE_TIMEOUT_SECONDS;
    bool has_ticket = false;
    pthread_mutex_lock(&pool.sleep_lock);
    for (int error = 0; !(has_ticket = try_acquire_ticket()) && !error;)
        error = pthread_cond_timedwait(&pool.job_posted, &pool.sleep_lock, &deadline);
    pthread_mutex_unlock(&pool.sleep_lock);
    wake_threads();
    return has_ticket;
}

/* A pool thread accesses the program's arrays, whose pages a signal handler may map or unprotect.
 */
static void *run_pool_thread(void *unused)
{
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGSEGV);
    sigaddset(&faults, SIGBUS);
    pthread_sigmask(SIG_UNBLOCK, &faults, NULL);
    pthread_setname_np(pthread_self(), "reblas-copy");
    while (acquire_ticket()) {
        pool.work(pool.job);
        --pool.pending_tickets;
    }
    --pool.thread_count;
    return unused;
}

bool start_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
    SCOPED_DEFAULT_FLOAT_ENVIRONMENT(caller_environment);
    sigset_t all_signals, saved_mask;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &saved_mask);
    const bool is_started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &saved_mask, NULL);
    return is_started;
}

static void start_pool_threads(int count)
{
    for (pthread_t thread;
         pool.thread_count < count && start_thread(&thread, run_pool_thread, NULL);
         ++pool.thread_count)
        pthread_detach(thread);
}

/* A forked child has no pool threads, and a lock may have been held at the fork. */
static void reset_pool(void)
{
    pthread_mutex_init(&pool.job_lock, NULL);
    pthread_mutex_init(&pool.sleep_lock, NULL);
    pthread_cond_init(&pool.job_posted, NULL);
    pool.thread_count = pool.open_tickets = 0;
}

static void register_fork_handler(void) { pthread_atfork(NULL, NULL, reset_pool); }

void run_on_thread_pool(int thread_count, void (*work)(void *), void *job)
{
    ONCE(register_fork_handler);
    if (thread_count < 2 || pthread_mutex_trylock(&pool.job_lock) != 0) {
        work(job);
        return;
    }
    if (pool.thread_count < thread_count - 1)
        start_pool_threads(thread_count - 1);
    pool.work = work;
    pool.job = job;
    pool.pending_tickets = thread_count - 1;
    pool.open_tickets = thread_count - 1;
    wake_threads();
    work(job);
    pool.pending_tickets -= atomic_exchange(&pool.open_tickets, 0);
    /* Each pool thread is processing its last item by now, so the wait is short. */
    while (pool.pending_tickets > 0)
        sched_yield();
    pthread_mutex_unlock(&pool.job_lock);
}
