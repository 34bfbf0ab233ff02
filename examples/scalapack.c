/* A plain ScaLAPACK program: pdgemm and pdgetrf on matrices of a given order.
 *
 *     mpirun -n 4 scalapack 8192
 *     mpirun -n 4 reblas run scalapack 8192
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void Cblacs_pinfo(int *rank, int *ranks);
void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int columns);
void Cblacs_gridinfo(int context, int *rows, int *columns, int *row, int *column);
void Cblacs_barrier(int context, const char *scope);
void Cblacs_exit(int keeps_mpi);
double Cdwalltime00(void);
int numroc_(const int *n, const int *block, const int *process, const int *first,
            const int *process_count);
void descinit_(int *descriptor, const int *m, const int *n, const int *mb, const int *nb,
               const int *first_row, const int *first_column, const int *context, const int *lld,
               int *info);

/* A distributed matrix is four arguments: its local part, a row, a column and its descriptor. */
#define MATRIX double *, const int *, const int *, const int *
void pdgemm_(const char *, const char *, const int *, const int *, const int *, const double *,
             MATRIX, MATRIX, const double *, MATRIX);
void pdgetrf_(const int *, const int *, MATRIX, int *pivots, int *info);
double pdlange_(const char *norm, const int *, const int *, MATRIX, double *work,
                size_t norm_length);

enum { BLOCK = 512, GEMM_K = 2048 };

/* PBLAS calls pilaenv for the k dimension of its local gemm calls. Its default, 32, is too small
 * for a GPU. */
int pilaenv_(void) { return GEMM_K; }

static const int first = 0, one = 1;

static double *allocate_random(size_t elements)
{
    double *part = malloc(elements * sizeof *part + 1);
    if (!part) {
        perror("scalapack");
        exit(EXIT_FAILURE);
    }
    for (size_t i = 0; i < elements; ++i)
        part[i] = drand48() - 0.5;
    return part;
}

int main(int count, char **arguments)
{
    const int n = count > 1 ? (int)strtol(arguments[1], NULL, 10) : 2048, block = BLOCK;
    int rank, ranks, context, rows, columns, row, column, descriptor[9], info;
    Cblacs_pinfo(&rank, &ranks);
    for (rows = (int)sqrt(ranks); ranks % rows != 0; --rows)
        ;
    Cblacs_get(0, 0, &context);
    Cblacs_gridinit(&context, "R", rows, ranks / rows);
    Cblacs_gridinfo(context, &rows, &columns, &row, &column);
    const int local_rows = numroc_(&n, &block, &row, &first, &rows),
              lld = local_rows > 0 ? local_rows : 1;
    descinit_(descriptor, &n, &n, &block, &block, &first, &first, &context, &lld, &info);
    if (info != 0)
        return EXIT_FAILURE;
    const size_t elements = (size_t)local_rows * numroc_(&n, &block, &column, &first, &columns);
    srand48(rank);
    double *a = allocate_random(elements), *b = allocate_random(elements),
           *c = allocate_random(elements);
    int *pivots = malloc((local_rows + block) * sizeof *pivots);
#define FULL_MATRIX(matrix) matrix, &one, &one, descriptor

    /* The first round includes GPU initialization. */
    for (int round = 1; round <= 2 && info == 0; ++round) {
        Cblacs_barrier(context, "A");
        const double start = Cdwalltime00();
        pdgemm_("N", "N", &n, &n, &n, &(double){1}, FULL_MATRIX(a), FULL_MATRIX(b), &(double){0},
                FULL_MATRIX(c));
        Cblacs_barrier(context, "A");
        const double gemm_end = Cdwalltime00();
        pdgetrf_(&n, &n, FULL_MATRIX(c), pivots, &info);
        Cblacs_barrier(context, "A");
        const double end = Cdwalltime00(), norm = pdlange_("F", &n, &n, FULL_MATRIX(c), NULL, 1);
        if (rank == 0)
            printf("round %d: pdgemm %.2f s, pdgetrf %.2f s, norm of the factors %.6e\n", round,
                   gemm_end - start, end - gemm_end, norm);
    }
    free(a);
    free(b);
    free(c);
    free(pivots);
    Cblacs_exit(0);
    return info != 0;
}
