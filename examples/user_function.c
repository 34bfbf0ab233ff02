/* The distance between two vectors, from device functions that are compiled at run time. */
#include <reblas.h>
#include <stdio.h>

static const char source[] =
    "extern \"C\" __device__ double squared_error(double x, double y)\n"
    "{ return (x - y) * (x - y); }\n"
    "extern \"C\" __device__ double add(double a, double b) { return a + b; }\n"
    "extern \"C\" __device__ double zero() { return 0; }\n"
    "extern \"C\" __device__ double root(double sum) { return sqrt(sum); }\n";

static int report_error(void)
{
    fprintf(stderr, "%s\n", reblas_message());
    return 1;
}

int main(void)
{
    reblas_fragment fragment;
    reblas_program distance;
    if (reblas_fragment_create(&fragment, "distance.cu", source) ||
        reblas_program_create(&distance, REBLAS_REDUCE) ||
        reblas_program_add_fragment(distance, fragment) ||
        reblas_program_add_argument(distance, REBLAS_INPUT, REBLAS_R_64F) ||
        reblas_program_add_argument(distance, REBLAS_INPUT, REBLAS_R_64F) ||
        reblas_program_add_argument(distance, REBLAS_OUTPUT, REBLAS_R_64F) ||
        reblas_program_set_function(distance, REBLAS_TRANSFORM, "squared_error") ||
        reblas_program_set_function(distance, REBLAS_COMBINE, "add") ||
        reblas_program_set_function(distance, REBLAS_IDENTITY, "zero") ||
        reblas_program_set_function(distance, REBLAS_FINISH, "root"))
        return report_error();
    reblas_fragment_release(fragment);

    const reblas_status build_status = reblas_program_build(distance, 0);
    if (build_status == REBLAS_NOT_INITIALIZED) {
        if (reblas_program_build(distance, 90))
            return report_error();
        puts("compiled and linked for sm_90, but not run: there is no GPU");
        return reblas_program_destroy(distance);
    }

    /* x, y and result could also be in device memory. */
    const double x[] = {1, 2, 3}, y[] = {4, 6, 3};
    const int64_t n = 3;
    double result = 0;
    reblas_tensor tensors[3];
    if (build_status || reblas_tensor_create(&tensors[0], REBLAS_R_64F, 1, &n, NULL, x) ||
        reblas_tensor_create(&tensors[1], REBLAS_R_64F, 1, &n, NULL, y) ||
        reblas_tensor_create(&tensors[2], REBLAS_R_64F, 0, NULL, NULL, &result) ||
        reblas_program_run(NULL, distance, 3, tensors))
        return report_error();
    printf("the distance from (1, 2, 3) to (4, 6, 3) is %g\n", result);
    for (int i = 0; i < 3; ++i)
        reblas_tensor_destroy(tensors[i]);
    return reblas_program_destroy(distance);
}
