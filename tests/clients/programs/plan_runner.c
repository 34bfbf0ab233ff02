/* Runs a saved loop whose arguments are a parameter, an input and an output: plan_runner PLAN. */
#include <reblas.h>
#include <stdio.h>

int main(int count, char **arguments)
{
    enum { N = 6 };
    const double scale = 10, x[N] = {1, 2, 3, 4, 5, 6};
    double y[N] = {0};
    reblas_program loop;
    if (count != 2 || reblas_loop_load(&loop, arguments[1]) || reblas_program_build(loop, 0) ||
        reblas_loop_run(NULL, loop, NULL, 3, (const void *[]){&scale, x, y}, (int64_t[]){1, N, N},
                        NULL)) {
        fprintf(stderr, "%s\n", reblas_message());
        return 1;
    }
    for (int i = 0; i < N; ++i)
        printf("%g ", y[i]);
    return reblas_program_destroy(loop);
}
