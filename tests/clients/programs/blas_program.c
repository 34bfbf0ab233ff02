/* A program that uses only the BLAS interface. Each argument is a command:
 *   flags | row-major | fork | maps | N | NxREPEATS | solveN
 * N runs a dgemm of order N, solveN runs a dtrsm, and each prints whether the result is correct. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
            const double *, const int *, const double *, const int *, const double *, double *,
            const int *);
void dtrsm_(const char *, const char *, const char *, const char *, const int *, const int *,
            const double *, const double *, const int *, double *, const int *);
void cblas_dgemm(int, int, int, int, int, int, double, const double *, int, const double *, int,
                 double, double *, int) __attribute__((weak));

static const double one = 1, two = 2, zero = 0;

void xerbla_(const char *name, const int *position, size_t length)
{
    printf("xerbla %.*s %d\n", length < 5 ? (int)length : 5, name, *position);
}

static void check_flags(void)
{
    const int size = 1, large = 5000;
    const double a = 2, b = 3;
    double c[3] = {0};
    dgemm_("n", "n", &size, &size, &size, &one, &a, &size, &b, &size, &zero, c, &size);
    dgemm_("No transpose", "Transpose", &size, &size, &size, &one, &a, &size, &b, &size, &zero,
           c + 1, &size);
    dgemm_("N", "N", &size, &size, &size, &one, &a, &(int){0}, &b, &size, &zero, c + 2, &size);
    dgemm_("N", "N", &large, &large, &large, &one, &a, &size, &b, &large, &zero, c + 2, &large);
    printf("flags %g %g %g\n", c[0], c[1], c[2]);
}

/* Returns a small integer, so that results are exact. The sequence has no symmetry. */
static double generate_element(size_t index, size_t seed)
{
    return (double)((index * index + seed * index + seed) % 1009 % 5) - 2;
}

static double *create_matrix(size_t element_count, size_t seed)
{
    double *matrix = calloc(element_count, sizeof *matrix);
    for (size_t i = 0; i < element_count; ++i)
        matrix[i] = generate_element(i, seed);
    return matrix;
}

/* Checks the column-major result C = A B + 2 C by multiplying both sides by a vector. */
static bool is_gemm_correct(int m, int n, int k, const double *a, const double *b, const double *c)
{
    double *sums = calloc((size_t)k + m, sizeof *sums), *residuals = sums + k;
    for (size_t j = 0; j < (size_t)n; ++j) {
        const double weight = (double)(1 + j % 97);
        for (size_t l = 0; l < (size_t)k; ++l)
            sums[l] += b[l + j * k] * weight;
        for (size_t i = 0; i < (size_t)m; ++i)
            residuals[i] += (c[i + j * m] - 2 * generate_element(i + j * m, 3)) * weight;
    }
    for (size_t l = 0; l < (size_t)k; ++l)
        for (size_t i = 0; i < (size_t)m; ++i)
            residuals[i] -= a[i + l * m] * sums[l];
    bool is_correct = true;
    for (int i = 0; i < m; ++i)
        is_correct &= residuals[i] == 0;
    free(sums);
    return is_correct;
}

static bool check_gemm(int m, int n, int k, bool is_row_major)
{
    double *a = create_matrix((size_t)m * k, 1), *b = create_matrix((size_t)k * n, 2),
           *c = create_matrix((size_t)m * n, 3);
    if (is_row_major)
        cblas_dgemm(101, 111, 111, m, n, k, 1, a, k, b, n, 2, c, n);
    else
        dgemm_("N", "N", &m, &n, &k, &one, a, &m, b, &k, &two, c, &m);
    const bool is_correct =
        is_row_major ? is_gemm_correct(n, m, k, b, a, c) : is_gemm_correct(m, n, k, a, b, c);
    free(a);
    free(b);
    free(c);
    return is_correct;
}

/* Every element of A is 1, so the lower triangular solve undoes the prefix sum of each column of B.
 */
static bool check_trsm(int n)
{
    const size_t element_count = (size_t)n * n;
    double *a = malloc(element_count * sizeof *a), *b = create_matrix(element_count, 2);
    for (size_t i = 0; i < element_count; ++i) {
        a[i] = 1;
        b[i] += i % n ? b[i - 1] : 0;
    }
    dtrsm_("L", "L", "N", "N", &n, &n, &one, a, &n, b, &n);
    bool is_correct = true;
    for (size_t i = 0; i < element_count; ++i)
        is_correct &= b[i] == generate_element(i, 2);
    free(a);
    free(b);
    return is_correct;
}

static bool run_command(const char *command)
{
    char *end;
    const int n = (int)strtol(command + strcspn(command, "0123456789"), &end, 10);
    bool is_correct = true;
    if (strcmp(command, "row-major") == 0)
        return check_gemm(4096, 2048, 1024, true);
    if (strncmp(command, "solve", strlen("solve")) == 0)
        return check_trsm(n);
    for (long repeats = *end == 'x' ? strtol(end + 1, NULL, 10) : 1; repeats > 0; --repeats)
        is_correct &= check_gemm(n, n, n, false);
    return is_correct;
}

/* Forks four children, which run the remaining commands. The parent waits for them and exits. */
static void fork_children(void)
{
    int status, failure_count = 0;
    fflush(stdout);
    for (int child = 0; child < 4; ++child)
        if (fork() == 0)
            return;
    while (wait(&status) > 0)
        failure_count += status != 0;
    exit(failure_count);
}

static void print_nvidia_libraries(void)
{
    char line[4096];
    FILE *maps = fopen("/proc/self/maps", "re");
    while (fgets(line, sizeof line, maps))
        if (strstr(line, "libcuda.") || strstr(line, "libcublasLt.so.13"))
            fputs(line, stdout);
    fclose(maps);
}

int main(int count, char **arguments)
{
    for (int i = 1; i < count; ++i)
        if (strcmp(arguments[i], "flags") == 0)
            check_flags();
        else if (strcmp(arguments[i], "fork") == 0)
            fork_children();
        else if (strcmp(arguments[i], "maps") == 0)
            print_nvidia_libraries();
        else
            printf("%s %s\n", arguments[i], run_command(arguments[i]) ? "right" : "wrong");
    return 0;
}
