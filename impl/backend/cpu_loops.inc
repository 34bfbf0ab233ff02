/* The loops of one type. Included with LETTER, REAL and IS_COMPLEX defined; undefines them. */
#if IS_COMPLEX
#define T REAL complex
#define CONJUGATE(value) (~(value))
#else
#define T REAL
#define CONJUGATE(value) (value)
#endif
#define RE(value) ((REAL)creal(value))
#define PARAMETER(name) (call->parameters[PARAMETER_##name])

/* These declare the pointer `name` and its increment or leading dimension, for the operand at
 * `index`. */
#define VECTOR(name, index, length)                                                                \
    T *name = get_vector_start(&call->operands[index], length);                                    \
    const int64_t inc##name = call->operands[index].ld_or_inc
#define MATRIX(name, index)                                                                        \
    T *name = call->operands[index].data;                                                          \
    const int64_t ld##name = call->operands[index].ld_or_inc

/* Runs its body for each row i and column j of an operand that is not banded. */
#define FOR_EACH_ELEMENT(index)                                                                    \
    const struct footprint shape = call_get_footprint(call, index);                                \
    for (int64_t j = 0; j < shape.columns; ++j)                                                    \
        for (int64_t i = footprint_get_column_range(&shape, j).begin,                              \
                     end = footprint_get_column_range(&shape, j).end;                              \
             i < end; ++i)

static T NAMED(read_scalar)(const struct operand *scalar)
{
    T value = 0;
    memcpy(&value, scalar->data, get_type_size(scalar->type));
    return value;
}

static void NAMED(scale)(const struct call *call, int array, const struct operand *scale_operand)
{
    const T value = scale_operand ? NAMED(read_scalar)(scale_operand) : 0;
    const bool is_hermitian =
        call->routine->symmetry == SYMMETRY_HERMITIAN && !call_get_spec(call, array)->is_vector;
    T *a = call->operands[array].data;
    if (value == 1)
        return;
    FOR_EACH_ELEMENT (array) {
        T *element = &a[i + j * shape.pitch];
        *element = value == 0 ? 0 : value * (is_hermitian && i == j ? RE(*element) : *element);
    }
}

static void NAMED(scal)(const struct call *call)
{
    const int64_t n = PARAMETER(N);
    const T alpha = NAMED(read_scalar)(&call->operands[SCAL_ALPHA]);
    VECTOR(x, SCAL_X, n);
    for (int64_t i = 0; i < n; ++i)
        x[i * incx] *= alpha;
}

/* The sum uses a wider type, in which no square overflows or underflows. */
static void NAMED(nrm2)(const struct call *call)
{
    const int64_t n = PARAMETER(N);
    VECTOR(x, NRM2_X, n);
    __typeof__(_Generic((REAL)0, float : 0.0, double : 0.0L)) sum = 0;
    for (int64_t i = 0; i < n; ++i) {
        const REAL *parts = (const REAL *)&x[i * incx];
        for (int part = 0; part <= IS_COMPLEX; ++part)
            sum += (__typeof__(sum))parts[part] * parts[part];
    }
    *(REAL *)call->operands[NRM2_RESULT].data = (REAL)sqrtl(sum);
}

static void NAMED(find_extremum)(const struct call *call)
{
    const int64_t n = PARAMETER(N);
    const bool is_maximum = call->routine->family == FAMILY_IAMAX;
    VECTOR(x, IAMAX_X, n);
    REAL best = is_maximum ? 0 : INFINITY;
    int64_t position = 1;
    for (int64_t i = 0; i < n; ++i) {
        const REAL magnitude = (REAL)fabs(creal(x[i * incx])) + (REAL)fabs(cimag(x[i * incx]));
        if (is_maximum ? magnitude > best : magnitude < best) {
            best = magnitude;
            position = i + 1;
        }
    }
    memcpy(call->operands[IAMAX_RESULT].data, &position,
           get_type_size(call->operands[IAMAX_RESULT].type));
}

static T NAMED(get_op_element)(const T *a, int64_t lda, int64_t transpose, int64_t i, int64_t j)
{
    if (transpose == CUBLAS_OP_N)
        return a[i + j * lda];
    return transpose == CUBLAS_OP_C ? CONJUGATE(a[j + i * lda]) : a[j + i * lda];
}

static void NAMED(geam)(const struct call *call)
{
    const T alpha = NAMED(read_scalar)(&call->operands[GEAM_ALPHA]),
            beta = NAMED(read_scalar)(&call->operands[GEAM_BETA]);
    MATRIX(a, GEAM_A);
    MATRIX(b, GEAM_B);
    MATRIX(c, GEAM_C);
    FOR_EACH_ELEMENT (GEAM_C)
        c[i + j * ldc] =
            (alpha == 0 ? 0 : alpha * NAMED(get_op_element)(a, lda, PARAMETER(TRANSA), i, j)) +
            (beta == 0 ? 0 : beta * NAMED(get_op_element)(b, ldb, PARAMETER(TRANSB), i, j));
}

static void NAMED(dgmm)(const struct call *call)
{
    const bool is_right_side = PARAMETER(SIDE) == CUBLAS_SIDE_RIGHT;
    MATRIX(a, DGMM_A);
    VECTOR(x, DGMM_X, is_right_side ? PARAMETER(N) : PARAMETER(M));
    MATRIX(c, DGMM_C);
    FOR_EACH_ELEMENT (DGMM_C)
        c[i + j * ldc] = a[i + j * lda] * x[(is_right_side ? j : i) * incx];
}

static void NAMED(tpttr)(const struct call *call)
{
    const T *packed = call->operands[TPTTR_AP].data;
    MATRIX(a, TPTTR_A);
    FOR_EACH_ELEMENT (TPTTR_A)
        a[i + j * lda] = *packed++;
}

static void NAMED(trttp)(const struct call *call)
{
    MATRIX(a, TRTTP_A);
    T *packed = call->operands[TRTTP_AP].data;
    FOR_EACH_ELEMENT (TRTTP_A)
        *packed++ = a[i + j * lda];
}

#if IS_COMPLEX
static void NAMED(dot)(const struct call *call)
{
    const int64_t n = PARAMETER(N);
    const bool is_conjugated = call->routine->id == ROUTINE_dotc;
    VECTOR(x, DOT_X, n);
    VECTOR(y, DOT_Y, n);
    double complex sum = 0;
    for (int64_t i = 0; i < n; ++i)
        sum += (is_conjugated ? CONJUGATE(x[i * incx]) : x[i * incx]) * y[i * incy];
    *(T *)call->operands[DOT_RESULT].data = (T)sum;
}

static void NAMED(rot)(const struct call *call)
{
    const int64_t n = PARAMETER(N);
    const REAL c = *(const REAL *)call->operands[ROT_C].data;
    const T s = NAMED(read_scalar)(&call->operands[ROT_S]);
    const bool has_real_sine = !type_is_complex(call->operands[ROT_S].type);
    VECTOR(x, ROT_X, n);
    VECTOR(y, ROT_Y, n);
    for (int64_t i = 0; i < n; ++i) {
        const T old_x = x[i * incx], old_y = y[i * incy];
        y[i * incy] = c * old_y - (has_real_sine ? RE(s) * old_x : CONJUGATE(s) * old_x);
        x[i * incx] = c * old_x + (has_real_sine ? RE(s) * old_y : s * old_y);
    }
}

static void NAMED(symv)(const struct call *call)
{
    const T alpha = NAMED(read_scalar)(&call->operands[SYMV_ALPHA]);
    MATRIX(a, SYMV_A);
    VECTOR(x, SYMV_X, PARAMETER(N));
    VECTOR(y, SYMV_Y, PARAMETER(N));
    NAMED(scale)(call, SYMV_Y, &call->operands[SYMV_BETA]);
    FOR_EACH_ELEMENT (SYMV_A) {
        y[i * incy] += alpha * a[i + j * lda] * x[j * incx];
        if (i != j)
            y[j * incy] += alpha * a[i + j * lda] * x[i * incx];
    }
}

/* syr and syr2. */
static void NAMED(syr)(const struct call *call)
{
    const int output = call->routine->output_operand;
    const bool is_rank2 = call->routine->id == ROUTINE_syr2;
    const T alpha = NAMED(read_scalar)(&call->operands[SYR_ALPHA]);
    VECTOR(x, SYR_X, PARAMETER(N));
    VECTOR(y, is_rank2 ? SYR2_Y : SYR_X, PARAMETER(N));
    MATRIX(a, output);
    FOR_EACH_ELEMENT (output)
        a[i + j * lda] +=
            alpha * (x[i * incx] * y[j * incy] + (is_rank2 ? y[i * incy] * x[j * incx] : 0));
}
#endif

static const struct cpu_loops NAMED(loops) = {
    .routines =
        {
            [ROUTINE_scal] = NAMED(scal),
            [ROUTINE_nrm2] = NAMED(nrm2),
            [ROUTINE_iamax] = NAMED(find_extremum),
            [ROUTINE_iamin] = NAMED(find_extremum),
            [ROUTINE_geam] = NAMED(geam),
            [ROUTINE_dgmm] = NAMED(dgmm),
            [ROUTINE_tpttr] = NAMED(tpttr),
            [ROUTINE_trttp] = NAMED(trttp),
#if IS_COMPLEX
            [ROUTINE_dot] = NAMED(dot),
            [ROUTINE_dotc] = NAMED(dot),
            [ROUTINE_rot] = NAMED(rot),
            [ROUTINE_symv] = NAMED(symv),
            [ROUTINE_syr] = NAMED(syr),
            [ROUTINE_syr2] = NAMED(syr),
#endif
        },
    .scale = NAMED(scale),
};

#undef T
#undef CONJUGATE
#undef LETTER
#undef REAL
#undef IS_COMPLEX
