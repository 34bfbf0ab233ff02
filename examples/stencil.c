/* A seven-point stencil on host arrays, run as a GPU loop and compared with a CPU reference. */
#include <reblas.h>
#include <stdio.h>

enum { EXTENT = 96, PLANE = EXTENT * EXTENT, POINTS = EXTENT * PLANE };

static const char source[] =
    "extern \"C\" __device__ void relax(long i, int n, const double *u, double *v)\n"
    "{\n"
    "    const int x = i % n, y = i / n % n;\n"
    "    if (x > 0 && x < n - 1 && y > 0 && y < n - 1)\n"
    "        v[i] = (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n * n]) / "
    "6;\n"
    "}\n";

static double u[POINTS], v[POINTS];

static int report_error(void)
{
    fprintf(stderr, "%s\n", reblas_message());
    return 1;
}

static int count_differences(void)
{
    int count = 0;
    for (int i = 0; i < POINTS; ++i) {
        const int x = i % EXTENT, y = i / EXTENT % EXTENT, z = i / PLANE;
        if (x % (EXTENT - 1) == 0 || y % (EXTENT - 1) == 0 || z % (EXTENT - 1) == 0)
            count += v[i] != -1;
        else
            count += v[i] != (u[i - 1] + u[i + 1] + u[i - EXTENT] + u[i + EXTENT] + u[i - PLANE] +
                              u[i + PLANE]) /
                                 6;
    }
    return count;
}

int main(void)
{
    reblas_fragment fragment;
    reblas_program loop;
    if (reblas_fragment_create(&fragment, "relax.cu", source) ||
        reblas_program_create(&loop, REBLAS_LOOP) || reblas_program_add_fragment(loop, fragment) ||
        reblas_fragment_release(fragment) ||
        reblas_program_add_argument(loop, REBLAS_INDEX, REBLAS_R_64I) ||
        reblas_program_add_argument(loop, REBLAS_PARAMETER, REBLAS_R_32I) ||
        reblas_loop_add_array(loop, REBLAS_IN, REBLAS_R_64F, POINTS) ||
        reblas_loop_add_array(loop, REBLAS_OUT, REBLAS_R_64F, POINTS) ||
        reblas_program_set_function(loop, REBLAS_BODY, "relax") ||
        reblas_loop_set_bounds(loop, PLANE, POINTS - PLANE, 1) || reblas_program_build(loop, 0))
        return report_error();

    for (int i = 0; i < POINTS; ++i) {
        u[i] = i % 1009;
        v[i] = -1;
    }
    const int extent = EXTENT;
    int64_t moved[3][2];
    if (reblas_loop_run(NULL, loop, NULL, 3, (const void *[]){&extent, u, v}, NULL, *moved))
        return report_error();
    printf("%d points differ; %lld bytes of u and %lld of v were copied back\n",
           count_differences(), (long long)moved[1][1], (long long)moved[2][1]);
    return reblas_program_destroy(loop);
}
