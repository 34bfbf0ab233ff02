/* Reference for levels 2 and 3. The routine name gives the matrix structure and storage. Nearly
 * every routine is then C = alpha L R + beta C or a triangular solve, with vectors as one-column
 * matrices. */
#include "reference.h"

#include <stdlib.h>

#define VALUE(name) (e->problem->call.parameters[PARAMETER_##name])

struct view {
    int operand;
    char structure; /* first letter of general, symmetric, hermitian or triangular */
    char storage; /* first letter of full, band, packed, vector or diagonal (stored as a vector) */
    int64_t rows; /* the order of a packed matrix, or a vector's length */
    int64_t transpose;
};

static bool is_stored(const struct evaluation *e, const struct view *v, int64_t i, int64_t j)
{
    return v->structure == 'g' || (VALUE(UPLO) == CUBLAS_FILL_MODE_UPPER ? i <= j : i >= j);
}

/* Returns the offset of element (i, j), or -1 outside the band. */
static int64_t get_element_offset(const struct evaluation *e, const struct view *v, int64_t i,
                                  int64_t j)
{
    const int64_t ld = e->problem->call.operands[v->operand].ld_or_inc;
    const bool upper = VALUE(UPLO) == CUBLAS_FILL_MODE_UPPER;
    const int64_t upper_bandwidth = v->structure == 'g' ? VALUE(KU) : upper ? VALUE(K) : 0;
    const int64_t lower_bandwidth = v->structure == 'g' ? VALUE(KL) : upper ? 0 : VALUE(K);
    switch (v->storage) {
    case 'b':
        return j - i > upper_bandwidth || i - j > lower_bandwidth
                   ? -1
                   : upper_bandwidth + i - j + j * ld;
    case 'p':
        return upper ? i + j * (j + 1) / 2 : i + j * (2 * v->rows - j - 1) / 2;
    case 'v':
        return get_vector_offset(e, v->operand, v->rows, i);
    case 'd':
        return i == j ? get_vector_offset(e, v->operand, v->rows, i) : -1;
    default:
        return i + j * ld;
    }
}

static number read_view_element(const struct evaluation *e, const struct view *v, int64_t row,
                                int64_t column)
{
    int64_t i = v->transpose ? column : row, j = v->transpose ? row : column;
    bool conjugated = v->transpose == CUBLAS_OP_C;
    if (v->structure == 't' && (!is_stored(e, v, i, j) || (i == j && VALUE(DIAG))))
        return i == j;
    if (!is_stored(e, v, i, j)) {
        const int64_t swapped = i;
        i = j;
        j = swapped;
        conjugated ^= v->structure == 'h';
    }
    const int64_t offset = get_element_offset(e, v, i, j);
    const number value = offset < 0 ? 0 : read_element(e, v->operand, offset);
    return v->structure == 'h' && i == j ? creall(value) : conjugated ? conjl(value) : value;
}

/* One term of the output: factor * left * right, or factor * left if inner_size is
 * NO_RIGHT_OPERAND. */
struct term {
    number factor;
    struct view left, right;
    int64_t inner_size;
};

enum { NO_RIGHT_OPERAND = -1 };

static void write_sum(const struct evaluation *e, struct view out, int64_t m, int64_t n,
                      const struct term *terms, int count)
{
    for (int64_t j = 0; j < n; ++j)
        for (int64_t i = 0; i < m; ++i) {
            if (!is_stored(e, &out, i, j))
                continue;
            number sum = 0;
            bool is_modified = false;
            for (const struct term *t = terms; t < terms + count; ++t) {
                const bool is_old_value =
                    t->inner_size == NO_RIGHT_OPERAND && t->left.operand == out.operand;
                is_modified |= is_old_value ? t->factor != 1 : t->factor != 0 && t->inner_size != 0;
                if (t->factor != 0 && t->inner_size == NO_RIGHT_OPERAND)
                    sum += t->factor * read_view_element(e, &t->left, i, j);
                for (int64_t l = 0; t->factor != 0 && l < t->inner_size; ++l)
                    sum += t->factor * read_view_element(e, &t->left, i, l) *
                           read_view_element(e, &t->right, l, j);
            }
            /* If the update is zero, BLAS preserves even the imaginary part of a Hermitian
             * diagonal. */
            if (is_modified || terms[count - 1].left.operand != out.operand ||
                terms[count - 1].inner_size != NO_RIGHT_OPERAND)
                write_element(e, out.operand, get_element_offset(e, &out, i, j),
                              out.structure == 'h' && i == j ? creall(sum) : sum);
        }
}

/* Solves A X = alpha B, or X A = alpha B, by forward or back substitution. */
static void solve_triangular(const struct evaluation *e, struct view a, struct view b, int64_t m,
                             int64_t n, number alpha, bool is_right_side)
{
    const int64_t order = is_right_side ? n : m;
    const bool is_forward =
        ((VALUE(UPLO) == CUBLAS_FILL_MODE_LOWER) == !a.transpose) != is_right_side;
    number *x = calloc(order + 1, sizeof *x);
    for (int64_t rhs_index = 0; rhs_index < (is_right_side ? m : n); ++rhs_index)
        for (int64_t solved_count = 0; solved_count < order; ++solved_count) {
            const int64_t k = is_forward ? solved_count : order - 1 - solved_count;
            const int64_t i = is_right_side ? rhs_index : k, j = is_right_side ? k : rhs_index;
            x[k] = alpha == 0 ? 0 : alpha * read_view_element(e, &b, i, j);
            for (int64_t previous = 0; alpha != 0 && previous < solved_count; ++previous) {
                const int64_t l = is_forward ? previous : order - 1 - previous;
                x[k] -= (is_right_side ? read_view_element(e, &a, l, k)
                                       : read_view_element(e, &a, k, l)) *
                        x[l];
            }
            x[k] /= alpha == 0 ? 1 : read_view_element(e, &a, k, k);
            write_element(e, b.operand, get_element_offset(e, &b, i, j), x[k]);
        }
    free(x);
}

static struct view make_general_view(const struct evaluation *e, const char *name,
                                     int64_t transpose)
{
    return (struct view){find_operand_index(e, name), 'g', 'f', 0, transpose};
}

static struct view make_vector_view(const struct evaluation *e, const char *name, int64_t length,
                                    int64_t transpose)
{
    return (struct view){find_operand_index(e, name), 'g', 'v', length, transpose};
}

/* Returns a view with the structure and storage given by `letters`, the routine name's first two
 * characters. */
static struct view make_structured_view(const struct evaluation *e, const char *operand,
                                        const char *letters)
{
    const int packed = find_operand_index(e, "AP");
    const char storage = (char)(letters[1] == 'b' || letters[1] == 'p' ? letters[1] : 'f');
    return (struct view){storage == 'p' ? packed : find_operand_index(e, operand), letters[0],
                         storage, VALUE(N), CUBLAS_OP_N};
}

static number read_scalar(const struct evaluation *e, const char *name, number default_value)
{
    const int operand = find_operand_index(e, name);
    return operand < 0 ? default_value : read_element(e, operand, 0);
}

#define WRITE_SUM(out, m, n, ...)                                                                  \
    write_sum(e, out, m, n, (const struct term[]){__VA_ARGS__},                                    \
              COUNT_OF(((const struct term[]){__VA_ARGS__})))
#define SCALED_TERM(factor, view)                                                                  \
    {                                                                                              \
        factor, view, {0}, NO_RIGHT_OPERAND                                                        \
    }

static void evaluate_matrix_vector(const struct evaluation *e, const char *name, number alpha)
{
    struct view a = make_structured_view(e, "A", name);
    a.transpose = VALUE(TRANSA);
    const int64_t m = name[0] == 'g' ? VALUE(M) : VALUE(N);
    const int64_t rows = a.transpose ? VALUE(N) : m, columns = a.transpose ? m : VALUE(N);
    const struct view x = make_vector_view(e, "x", columns, CUBLAS_OP_N),
                      y = make_vector_view(e, "y", rows, CUBLAS_OP_N);
    if (name[2] == 's')
        solve_triangular(e, a, x, rows, 1, 1, false);
    else if (name[0] == 't')
        WRITE_SUM(x, rows, 1, {1, a, x, columns});
    else if (columns > 0)
        WRITE_SUM(y, rows, 1, {alpha, a, x, columns}, SCALED_TERM(read_scalar(e, "beta", 0), y));
}

static void evaluate_rank_update(const struct evaluation *e, const char *name, number alpha)
{
    const bool has_vectors = find_operand_index(e, "x") >= 0, is_general = name[0] == 'g';
    const int64_t n = VALUE(N), m = is_general ? VALUE(M) : n,
                  inner_size = has_vectors ? 1 : VALUE(K);
    const int64_t adjoint = name[0] == 'h' || strcmp(name, "gerc") == 0 ? CUBLAS_OP_C : CUBLAS_OP_T;
    const int64_t left = VALUE(TRANSA) ? adjoint : CUBLAS_OP_N, right = adjoint - left;
    const bool has_second_operand = find_operand_index(e, has_vectors ? "y" : "B") >= 0;
    const struct view out = make_structured_view(e, has_vectors ? "A" : "C", name);
    struct view first =
        has_vectors ? make_vector_view(e, "x", m, left) : make_general_view(e, "A", left);
    struct view second = !has_second_operand ? first
                         : has_vectors       ? make_vector_view(e, "y", n, left)
                                             : make_general_view(e, "B", left);
    struct view first_adjoint = first, second_adjoint = second;
    first_adjoint.transpose = second_adjoint.transpose = right;
    const number second_alpha = !strchr(name, '2') ? 0 : name[0] == 'h' ? conjl(alpha) : alpha;
    WRITE_SUM(out, m, n, {alpha, first, second_adjoint, inner_size},
              {second_alpha, second, first_adjoint, inner_size},
              SCALED_TERM(read_scalar(e, "beta", 1), out));
}

static void evaluate_matrix_matrix(const struct evaluation *e, const char *name, number alpha)
{
    const int64_t m = VALUE(M), n = VALUE(N);
    const bool is_right_side = VALUE(SIDE) == CUBLAS_SIDE_RIGHT;
    const struct view b = make_general_view(e, "B", VALUE(TRANSB)),
                      c = make_general_view(e, "C", CUBLAS_OP_N);
    const number beta = read_scalar(e, "beta", 0);
    struct view a = make_structured_view(e, "A", name);
    a.transpose = VALUE(TRANSA);
    if (strcmp(name, "trsm") == 0)
        solve_triangular(e, a, b, m, n, alpha, is_right_side);
    else if (name[0] == 'g')
        WRITE_SUM(c, m, n, {alpha, a, b, VALUE(K)}, SCALED_TERM(beta, c));
    else
        WRITE_SUM(c, m, n,
                  {alpha, is_right_side ? b : a, is_right_side ? a : b, is_right_side ? n : m},
                  SCALED_TERM(beta, c));
}

void evaluate_matrices(const struct evaluation *e)
{
    const struct routine *routine = e->problem->call.routine;
    const char *name = (routine->unbatched ? routine->unbatched : routine)->name;
    const int64_t m = VALUE(M), n = VALUE(N);
    const number alpha = read_scalar(e, "alpha", 1);
    const bool is_right_side = VALUE(SIDE) == CUBLAS_SIDE_RIGHT;
    const struct view a = make_general_view(e, "A", VALUE(TRANSA)),
                      c = make_general_view(e, "C", CUBLAS_OP_N);
    const struct view diagonal = {find_operand_index(e, "x"), 'g', 'd', is_right_side ? n : m,
                                  CUBLAS_OP_N};
    if (routine->id == ROUTINE_geam)
        WRITE_SUM(c, m, n, SCALED_TERM(alpha, a),
                  SCALED_TERM(read_scalar(e, "beta", 0), make_general_view(e, "B", VALUE(TRANSB))));
    else if (routine->id == ROUTINE_dgmm)
        WRITE_SUM(
            c, m, n,
            {1, is_right_side ? a : diagonal, is_right_side ? diagonal : a, is_right_side ? n : m});
    else if (routine->id == ROUTINE_tpttr)
        WRITE_SUM(make_structured_view(e, "A", "sy"), n, n,
                  SCALED_TERM(1, make_structured_view(e, "A", "sp")));
    else if (routine->id == ROUTINE_trttp)
        WRITE_SUM(make_structured_view(e, "A", "sp"), n, n,
                  SCALED_TERM(1, make_structured_view(e, "A", "sy")));
    else if (name[2] == 'r')
        evaluate_rank_update(e, name, alpha);
    else if (name[3] == 'v')
        evaluate_matrix_vector(e, name, alpha);
    else
        evaluate_matrix_matrix(e, name, alpha);
}
