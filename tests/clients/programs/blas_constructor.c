/* A plugin whose constructor joins a thread that calls dgemm, with a small and then a large
 * order. */
#include <pthread.h>
#include <stdlib.h>

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *);

enum { LARGE_ORDER = 2600 };

static double result;

static void *run_gemms(void *unused)
{
    double *a = malloc(2 * sizeof *a * LARGE_ORDER * LARGE_ORDER),
           *c = a + (size_t)LARGE_ORDER * LARGE_ORDER;
    for (int i = 0; i < LARGE_ORDER * LARGE_ORDER; ++i)
        a[i] = 1;
    for (int n = 4; n <= LARGE_ORDER; n += LARGE_ORDER - 4) {
        dgemm_("N", "N", &n, &n, &n, &(double){1}, a, &n, a, &n, &(double){0}, c, &n);
        result += *c;
    }
    free(a);
    return unused;
}

__attribute__((constructor)) static void run_gemms_on_a_thread(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_gemms, NULL) == 0)
        pthread_join(thread, NULL);
}

double run_gemm(void) { return result; }
