/* User-defined device functions in maps, reductions, matrix products and loops. Include reblas.h,
 * not this file. */
#ifndef REBLAS_PROGRAMS_H
#define REBLAS_PROGRAMS_H

/* ---- Fragments ---- */

/* A fragment defines `extern "C" __device__` functions, as CUDA C++ source, LTO-IR, a fatbin or
 * PTX. */
typedef struct reblas_fragment_data *reblas_fragment;

/* These functions copy `source` or `code` and detect its format. Diagnostics refer to the
 * fragment as `name`. */
REBLAS_API reblas_status reblas_fragment_create(reblas_fragment *fragment, const char *name,
                                                const char *source);
REBLAS_API reblas_status reblas_fragment_load(reblas_fragment *fragment, const char *name,
                                              const void *code, int64_t bytes);
/* Reads a fragment from `path`. A source file's directory becomes its first include path. */
REBLAS_API reblas_status reblas_fragment_read(reblas_fragment *fragment, const char *path);

/* These functions need a source fragment that is not yet compiled or added to a program. An
 * #include searches the added headers, then the include paths in the order added, and then the
 * bundled headers. A null `value` defines `name` as 1. */
REBLAS_API reblas_status reblas_fragment_add_header(reblas_fragment fragment, const char *name,
                                                    const char *text);
REBLAS_API reblas_status reblas_fragment_add_include_path(reblas_fragment fragment,
                                                          const char *folder);
REBLAS_API reblas_status reblas_fragment_define(reblas_fragment fragment, const char *name,
                                                const char *value);
/* NVRTC's automatic precompiled headers are enabled by default; `used` = 0 disables them. */
REBLAS_API reblas_status reblas_fragment_set_precompiled_headers(reblas_fragment fragment,
                                                                 int used);

/* Compiles to LTO-IR for `architecture` and later GPUs (90 for sm_90; 0 for all). Needs no GPU. */
REBLAS_API reblas_status reblas_fragment_compile(reblas_fragment fragment, int architecture);
/* `*log` is valid until the fragment is compiled again, and `*code` until the fragment is freed. */
REBLAS_API reblas_status reblas_fragment_log(reblas_fragment fragment, const char **log);
REBLAS_API reblas_status reblas_fragment_code(reblas_fragment fragment, const void **code,
                                              int64_t *bytes);
/* A new fragment has one reference, and each program that uses it holds another. */
REBLAS_API reblas_status reblas_fragment_retain(reblas_fragment fragment);
REBLAS_API reblas_status reblas_fragment_release(reblas_fragment fragment);

/* ---- Tensors ---- */

/* A tensor describes an array in any memory. `data` is the address of element 0, and strides are in
 * elements. */
typedef struct reblas_tensor_data *reblas_tensor;

/* `rank` is 0 (one element) to 8. Null `strides` means contiguous, with the last axis fastest. */
REBLAS_API reblas_status reblas_tensor_create(reblas_tensor *tensor, reblas_type type, int rank,
                                              const int64_t *extents, const int64_t *strides,
                                              const void *data);
REBLAS_API reblas_status reblas_tensor_set_data(reblas_tensor tensor, const void *data);
REBLAS_API reblas_status reblas_tensor_destroy(reblas_tensor tensor);

/* ---- Programs ---- */

/* A program is a set of kernels that call user functions. Describe it, build it once, and run it
 * from any thread. */
typedef struct reblas_program_data *reblas_program;

typedef int reblas_program_kind;
enum { REBLAS_MAP = 0, REBLAS_REDUCE = 1, REBLAS_PRODUCT = 2, REBLAS_LOOP = 3 };

typedef int reblas_argument_kind;
enum {
    REBLAS_INPUT = 0,     /* an element of a tensor; a product's first two inputs are A and B */
    REBLAS_PARAMETER = 1, /* a scalar or a struct, the same for all elements */
    REBLAS_INDEX = 2,     /* a zero-based index, as REBLAS_R_64I; has no tensor */
    REBLAS_OUTPUT = 3     /* added last; a reduction's last output is its result */
};

/* S is the accumulator type. Arguments are passed in the order added. */
typedef int reblas_function_role;
enum {
    REBLAS_TRANSFORM = 0, /* arguments -> a map's outputs, or other outputs and S */
    REBLAS_COMBINE = 1,   /* S f(S, S), associative; by default the sum */
    REBLAS_IDENTITY = 2,  /* S f(void); required if REBLAS_COMBINE is set */
    REBLAS_FINISH = 3,    /* final accumulator -> result; by default a conversion */

    REBLAS_MULTIPLY = REBLAS_TRANSFORM, /* a product's arguments up to B -> S */
    REBLAS_ADD = REBLAS_COMBINE,
    REBLAS_EPILOGUE = REBLAS_FINISH, /* S, row, column and the arguments after B -> C */
    REBLAS_BODY = REBLAS_TRANSFORM   /* takes a loop's arguments */
};

/* Calling conventions, shown for inputs X and Y and outputs U and V. */
typedef int reblas_convention;
enum {
    REBLAS_BY_VALUE = 0,    /* V f(X, Y, U *); the default */
    REBLAS_WITH_STATUS = 1, /* int f(U *, V *, X, Y), as in cuDF and Numba; 0 is success */
    REBLAS_BY_POINTER = 2   /* void f(const X *, const Y *, U *, V *) or void *, as in CCCL */
};

REBLAS_API reblas_status reblas_program_create(reblas_program *program, reblas_program_kind kind);
/* Adds `fragment`, which then becomes immutable. reblas_program_build compiles a source
 * fragment. */
REBLAS_API reblas_status reblas_program_add_fragment(reblas_program program,
                                                     reblas_fragment fragment);
REBLAS_API reblas_status reblas_program_add_argument(reblas_program program,
                                                     reblas_argument_kind kind, reblas_type type);
/* The default accumulator type is that of a reduction's result or of a product's A. Floating-point
 * types below 32 bits are widened to float, and a product's integers below 32 bits to int. */
REBLAS_API reblas_status reblas_program_set_accumulator(reblas_program program, reblas_type type);
REBLAS_API reblas_status reblas_program_set_function(reblas_program program,
                                                     reblas_function_role role, const char *name);
REBLAS_API reblas_status reblas_program_set_convention(reblas_program program,
                                                       reblas_function_role role,
                                                       reblas_convention convention);
/* Defines the function for `role` as one line of CUDA C++, with commas between the outputs' values.
 * `names` lists its arguments. If `names` is null, the inputs are x, y and z, the parameters p and
 * q, the index i, the accumulators a and b, and an epilogue's first arguments value, row and
 * column. */
REBLAS_API reblas_status reblas_program_set_expression(reblas_program program,
                                                       reblas_function_role role,
                                                       const char *expression, const char *names);
/* Checks the functions' signatures and links the kernel for contiguous operands: for
 * `architecture`, which needs no GPU, or for the current GPU if `architecture` is 0. A run links
 * other kernel variants on demand. */
REBLAS_API reblas_status reblas_program_build(reblas_program program, int architecture);
/* Destroying a program does not affect work that is queued or captured in a graph. */
REBLAS_API reblas_status reblas_program_destroy(reblas_program program);

/* ---- Maps and reductions ---- */

/* `tensors` has an entry for each argument except the index, in order. Inputs broadcast as in
 * NumPy. A reduction reduces the axes that its result lacks or has with extent 1. */
REBLAS_API reblas_status reblas_program_run(reblas_context context, reblas_program program,
                                            int count, const reblas_tensor *tensors);
/* Like reblas_program_run, for contiguous vectors of `n` elements at the addresses in `data`. */
REBLAS_API reblas_status reblas_program_run_vectors(reblas_context context, reblas_program program,
                                                    int64_t n, int count, const void *const *data);
/* Creates and builds a reduction of `inputs` tensors of `input_type`. A null expression selects the
 * default. */
REBLAS_API reblas_status reblas_reduction_create(reblas_program *program, int inputs,
                                                 reblas_type input_type, reblas_type result_type,
                                                 const char *transform, const char *combine,
                                                 const char *identity);

/* ---- Products ---- */

/* C = epilogue(add(alpha * sum, beta * C)), with the arguments of a strided batched gemm. alpha and
 * beta have the accumulator type. A null alpha is 1 and a null beta is 0; a term whose scalar is 0
 * is omitted. `tensors` holds the arguments other than A, B and C, which broadcast to (batch, m,
 * n). */
REBLAS_API reblas_status reblas_program_gemm(
    reblas_context context, reblas_program program, reblas_transpose transa,
    reblas_transpose transb, int64_t m, int64_t n, int64_t k, const void *alpha, const void *A,
    int64_t lda, int64_t stridea, const void *B, int64_t ldb, int64_t strideb, const void *beta,
    void *C, int64_t ldc, int64_t stridec, int64_t batch, int count, const reblas_tensor *tensors);
/* Like reblas_program_gemm, with x as B and y as C. `tensors` broadcast to (batch, length of y). */
REBLAS_API reblas_status reblas_program_gemv(reblas_context context, reblas_program program,
                                             reblas_transpose trans, int64_t m, int64_t n,
                                             const void *alpha, const void *A, int64_t lda,
                                             int64_t stridea, const void *x, int64_t incx,
                                             int64_t stridex, const void *beta, void *y,
                                             int64_t incy, int64_t stridey, int64_t batch,
                                             int count, const reblas_tensor *tensors);

/* ---- Loops ---- */

/* A loop's arguments are its index, its parameters and its arrays. The body receives each array as
 * a pointer, const for REBLAS_IN. The iterations must be independent; this is not checked. */
enum { REBLAS_RUN_TIME_EXTENT = -1 };
REBLAS_API reblas_status reblas_loop_add_array(reblas_program loop, reblas_intent intent,
                                               reblas_type type, int64_t extent);
/* The index runs from `start` in increments of `step`, and stops before `end`. The bounds may be
 * changed after the build, while no thread is running the loop. */
REBLAS_API reblas_status reblas_loop_set_bounds(reblas_program loop, int64_t start, int64_t end,
                                                int64_t step);
/* `threads` is the block size: 1 to 1,024, and 256 by default. */
REBLAS_API reblas_status reblas_loop_set_block_size(reblas_program loop, int threads);

/* `bounds` is {start, end, step}, or null for the bounds that were set. `data` and `extents` have
 * an entry for each argument except the index. Only arrays declared with REBLAS_RUN_TIME_EXTENT
 * need an extent: other entries may be negative, and `extents` may be null if there is no such
 * array. `moved`, unless null, receives two values per entry: the bytes uploaded and the bytes
 * downloaded. */
REBLAS_API reblas_status reblas_loop_run(reblas_context context, reblas_program loop,
                                         const int64_t *bounds, int count, const void *const *data,
                                         const int64_t *extents, int64_t *moved);

typedef int reblas_obstacle;
enum {
    REBLAS_NO_OBSTACLE = 0,
    REBLAS_UNKNOWN_EXTENT = 1,
    REBLAS_OVERLAPPING_OUTPUT = 2,
    REBLAS_TOO_MANY_BLOCKS = 3
};

/* Sets `*obstacle` to the reason why reblas_loop_run would reject these arguments, if any;
 * reblas_message then has the details. Needs neither a build nor a GPU. */
REBLAS_API reblas_status reblas_loop_check(reblas_program loop, const int64_t *bounds, int count,
                                           const void *const *data, const int64_t *extents,
                                           reblas_obstacle *obstacle);

/* A plan is a loop's description and code as a JSON file. A loaded loop must be built before it
 * runs. */
REBLAS_API reblas_status reblas_loop_save(reblas_program loop, const char *path);
REBLAS_API reblas_status reblas_loop_load(reblas_program *loop, const char *path);

#endif
