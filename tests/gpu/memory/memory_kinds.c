/* Operands in every memory kind, and cuBLAS's Set/Get copy functions. */
#include "runtime.h"
#include "suite.h"

#include <reblas.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { HOST_PAGE_BYTES = 4096 };

START_TEST(result_is_written_to_any_memory_kind)
{
    setenv("REBLAS_ROUTE", "gpu", 1);
    cublasHandle_t handle = get_shared_handle();
    for (enum memory vector = HOST; vector < MEMORY_KIND_COUNT; ++vector)
        for (enum memory kind = HOST; kind < MEMORY_KIND_COUNT; ++kind)
            for (cublasPointerMode_t mode = 0, mode_after; mode < 2; ++mode) {
                float *sum = FLOATS(kind, 0);
                OK(cublasSetPointerMode(handle, mode));
                OK(cublasSasum(handle, 3, FLOATS(vector, 1, -2, 3), 1, sum));
                const bool is_complete_on_return =
                    kind == HOST || (kind != DEVICE && mode == CUBLAS_POINTER_MODE_HOST);
                ck_assert_float_eq(is_complete_on_return ? *sum : read_float(sum), 6);
                OK(cublasGetPointerMode(handle, &mode_after));
                ck_assert_int_eq(mode_after, mode);
            }
}
END_TEST

/* The driver's pointer queries do not recognize the heap of device-side malloc. */
START_TEST(device_side_malloc_is_classified_as_device_memory)
{
    enum { N = 100 };
    const bool uses_cublas = _i;
    cublasHandle_t handle = get_shared_handle();
    float **slot = (float **)allocate_copy(PINNED, &(void *){NULL}, sizeof(void *)), sum = 0;
    launch_one_thread(
        load_ptx_kernel(".version 7.0\n.target sm_75\n.address_size 64\n"
                        ".extern .func (.param .b64 block) malloc(.param .b64 size);\n"
                        ".entry kernel(.param .u64 pointer) {"
                        "  .reg .u64 slot, address; .param .b64 size; .param .b64 block;"
                        "  st.param.b64 [size], 4096; call.uni (block), malloc, (size);"
                        "  ld.param.b64 address, [block]; ld.param.u64 slot, [pointer];"
                        "  st.u64 [slot], address; ret; }"),
        NULL, slot);
    OK(cudaDeviceSynchronize());
    float *x = *slot, *c = x + N, *result = c + 1;
#define CALL(name, ...) OK(LIBRARY_FUNCTION(uses_cublas, name)(handle, __VA_ARGS__))
    CALL(cublasScopy_v2, N, allocate_floats(DEVICE, N, 1), 1, x, 1);
    CALL(cublasSscal_v2, N, &(float){2}, x, 1);
    CALL(cublasSgemm_v2, 0, 0, 1, 1, N, &(float){1}, x, 1, x, N, &(float){0}, c, 1);
    OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    CALL(cublasSscal_v2, N, c, x, 1);
    CALL(cublasSasum_v2, N, x, 1, result);
    OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
    CALL(cublasSasum_v2, 1, result, 1, &sum);
    ck_assert_float_eq(sum, 8 * N * N);
}
END_TEST

static void *map_virtual_memory(void)
{
    const CUmemLocation location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
    const CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                            .location = location};
    const CUmemAccessDesc access = {location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle memory;
    CUdeviceptr address;
    size_t bytes;
    OK(CU(cuMemGetAllocationGranularity)(&bytes, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    OK(CU(cuMemCreate)(&memory, bytes, &properties, 0));
    OK(CU(cuMemAddressReserve)(&address, 2 * bytes, 0, 0, 0));
    address += bytes; /* the preceding range stays unmapped */
    OK(CU(cuMemMap)(address, bytes, 0, memory, 0));
    OK(CU(cuMemSetAccess)(address, bytes, &access, 1));
    return (void *)address;
}

START_TEST(dot_reads_any_memory_kind)
{
    cublasHandle_t handle = get_shared_handle();
    double *values = DOUBLES(HOST, 1, 2, 3, 4), *pooled, *mapped = map_virtual_memory(), result;
    double *read_only =
        mmap(NULL, HOST_PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    OK(cudaMallocAsync((void **)&pooled, HOST_PAGE_BYTES, NULL));
    double *const others[] = {read_only, pooled, mapped};
    for (int i = 0; i < COUNT_OF(others); ++i)
        OK(cudaMemcpy(others[i], values, 4 * sizeof *values, cudaMemcpyDefault));
    OK(mprotect(read_only, HOST_PAGE_BYTES, PROT_READ));
    static const reblas_location locations[] = {
        REBLAS_MEMORY_HOST,    REBLAS_MEMORY_DEVICE, REBLAS_MEMORY_PINNED, REBLAS_MEMORY_PINNED,
        REBLAS_MEMORY_MANAGED, REBLAS_MEMORY_HOST,   REBLAS_MEMORY_DEVICE, REBLAS_MEMORY_DEVICE};
    for (int kind = 0; kind < COUNT_OF(locations); ++kind) {
        const double *x =
            kind < MEMORY_KIND_COUNT ? DOUBLES(kind, 1, 2, 3, 4) : others[kind - MEMORY_KIND_COUNT];
        double *destination = DOUBLES(kind % MEMORY_KIND_COUNT, 0);
        reblas_location location;
        OK(cublasDdot(handle, 2, x, 1, x + 2, 1, &result));
        ck_assert_double_eq(result, 11);
        OK(reblas_pointer_location(x, &location));
        ck_assert_int_eq(location, locations[kind]);
        OK(reblas_scalar_read(NULL, REBLAS_R_64F, x + 1, REBLAS_R_64F, &result));
        OK(reblas_result_deliver(NULL, REBLAS_R_64F, x + 2, destination));
        ck_assert(result == 2 && read_double(destination) == 3);
    }
}
END_TEST

START_TEST(partly_registered_array_is_staged)
{
    enum { N = 4 * HOST_PAGE_BYTES / sizeof(double) };
    double *x = aligned_alloc(HOST_PAGE_BYTES, N * sizeof *x), sum;
    for (int i = 0; i < (int)N; ++i)
        x[i] = 1;
    char *last_page = (char *)(x + N) - HOST_PAGE_BYTES;
    OK(cudaHostRegister(x, HOST_PAGE_BYTES, cudaHostRegisterDefault));
    OK(cudaHostRegister(last_page, HOST_PAGE_BYTES, cudaHostRegisterDefault));
    OK(cublasDasum(get_shared_handle(), N, x, 1, &sum));
    ck_assert_double_eq(sum, N);
    OK(cudaHostUnregister(x));
    OK(cudaHostUnregister(last_page));
    free(x);
}
END_TEST

START_TEST(double_complex_scalars_need_only_8_byte_alignment)
{
    double *misaligned = DOUBLES(HOST, 0, 0, 2, 0, 0, 3, 0, 4, 0, 0, 0) + 1,
           *y = DOUBLES(DEVICE, 0, 0), cosine;
    const double *a = DOUBLES(DEVICE, 1, 1);
    OK(reblas_gemv(NULL, REBLAS_C_64F, 0, 1, 1, misaligned, a, 1, a, 1, misaligned + 2, y, 1));
    OK(reblas_rotg(NULL, REBLAS_C_64F, misaligned + 4, misaligned + 6, &cosine, misaligned + 8));
    ck_assert_double_eq(read_double(y), -4);
    ck_assert_double_eq_tol(misaligned[4] + cosine + misaligned[8], 6.4, 1e-14);
}
END_TEST

START_TEST(host_accessible_complex_arrays_need_only_8_byte_alignment)
{
    double *x = DOUBLES(_i ? MANAGED : PINNED, 0, 1, 2, 3, 4) + 1;
    OK(reblas_axpy(NULL, REBLAS_C_64F, 1, (double[]){2, 0}, x, 1, x + 2, 1));
    ck_assert(read_double(x + 2) == 5 && x[3] == 8);
}
END_TEST

START_TEST(pointer_batch_entries_need_only_8_byte_alignment)
{
    const cuDoubleComplex one = {1, 0}, zero = {0, 0};
    double *misaligned = DOUBLES(_i ? PINNED : MANAGED, 0, 1, 2, 3, 4, 0, 0) + 1;
    void *a = misaligned, *b = misaligned + 2, *c = misaligned + 4;
    OK(cublasZgemmBatched(get_shared_handle(), 0, 0, 1, 1, 1, &one, (void *)&a, 1, (void *)&b, 1,
                          &zero, (void *)&c, 1, 1));
    OK(cudaDeviceSynchronize());
    ck_assert(misaligned[4] == -5 && misaligned[5] == 10);
}
END_TEST

START_TEST(write_combined_memory_is_read)
{
    double *x, sum;
    OK(cudaHostAlloc((void **)&x, HOST_PAGE_BYTES, cudaHostAllocWriteCombined));
    x[0] = x[1] = 2;
    OK(cublasDdot(get_shared_handle(), 2, x, 1, DOUBLES(DEVICE, 1, 2), 1, &sum));
    ck_assert_double_eq(sum, 6);
    OK(cudaFreeHost(x));
}
END_TEST

START_TEST(unreferenced_band_corner_may_be_outside_the_allocation)
{
    const double dense[] = {1, 2, 3, 4}, one = 1;
    double *a = map_virtual_memory(), *y = DOUBLES(DEVICE, 0, 0);
    OK(cudaMemcpy(a, dense, sizeof dense, cudaMemcpyDefault));
    OK(cublasDgbmv(get_shared_handle(), 0, 2, 2, 1, 1, &one, a - 1, 3, DOUBLES(DEVICE, 1, 10), 1,
                   &one, y, 1));
    ck_assert(read_double(y) == 31 && read_double(y + 1) == 42);
}
END_TEST

enum { ROWS = 701, LD = 704, COLUMNS = 600 };
static atomic_bool is_writing;

/* Increments a counter in each column's padding. Returns non-null if another thread overwrote a
 * counter. */
static void *write_padding(void *matrix)
{
    volatile double *a = matrix;
    for (double count = 0; is_writing; count += 1)
        for (int j = 0; j < COLUMNS - 1; ++j) {
            if (a[ROWS + j * LD] != count)
                return matrix;
            a[ROWS + j * LD] = count + 1;
        }
    return NULL;
}

START_TEST(padding_and_the_following_page_are_not_written)
{
    const size_t bytes = ((COLUMNS - 1) * LD + ROWS) * sizeof(double),
                 mapped = round_up(bytes, HOST_PAGE_BYTES);
    char *pages = mmap(NULL, mapped + HOST_PAGE_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    OK(mprotect(pages + mapped, HOST_PAGE_BYTES, PROT_NONE));
    double *a = (double *)(pages + mapped - bytes), one = 1;
    const double *x = allocate_doubles(DEVICE, ROWS, 1);
    pthread_t thread;
    void *overwritten;
    is_writing = true;
    OK(pthread_create(&thread, NULL, write_padding, a));
    for (int iteration = 0; iteration < 20; ++iteration)
        OK(cublasDger(get_shared_handle(), ROWS, COLUMNS, &one, x, 1, x, 1, a, LD));
    is_writing = false;
    OK(pthread_join(thread, &overwritten));
    ck_assert_ptr_null(overwritten);
    ck_assert(a[0] == 20 && a[bytes / sizeof *a - 1] == 20);
}
END_TEST

START_TEST(batch_may_mix_host_and_device_matrices)
{
    const double one = 1, zero = 0;
    const double *a[] = {DOUBLES(HOST, 1, 9, 2), DOUBLES(DEVICE, 3, 9, 4), DOUBLES(HOST, 5, 9, 6)};
    double *c[] = {DOUBLES(DEVICE, 0), DOUBLES(HOST, 0), DOUBLES(PINNED, 0)};
    OK(cublasDgemmBatched(get_shared_handle(), CUBLAS_OP_N, CUBLAS_OP_T, 1, 1, 2, &one, a, 2, a, 2,
                          &zero, c, 1, 3));
    ck_assert(read_double(c[0]) == 5 && *c[1] == 25 && *c[2] == 61);
}
END_TEST

/* Rows, columns, element size, host pitch and device pitch. All copies but the last are large
 * enough to use the bounce buffers. */
static const int copies[][5] = {
    {700, 1200, 8, 700, 700}, {701, 1333, 8, 750, 704},          {1, 1600000, 4, 3, 2},
    {1, 900000, 12, 1, 1},    {4000000, 2, 1, 4000001, 4000005}, {5, 4, 8, 6, 7}};

START_TEST(copies_write_only_the_specified_elements)
{
    const int rows = copies[_i][0], columns = copies[_i][1], size = copies[_i][2];
    const int host_pitch = copies[_i][3], device_pitch = copies[_i][4];
    const size_t host_bytes = (size_t)host_pitch * columns * size,
                 device_bytes = (size_t)device_pitch * columns * size;
    unsigned char *source = malloc(host_bytes), *downloaded = calloc(1, host_bytes),
                  *device_contents = calloc(1, device_bytes);
    for (size_t i = 0; i < host_bytes; ++i)
        source[i] = 1 + i % 251;
    reset_arenas();
    void *device = allocate_copy(DEVICE, device_contents, device_bytes);
    cudaStream_t stream = create_test_stream();
    if (rows == 1) {
        OK(cublasSetVector(columns, size, source, host_pitch, device, device_pitch));
        OK(cublasGetVectorAsync_64(columns, size, device, device_pitch, downloaded, host_pitch,
                                   stream));
        OK(cudaStreamSynchronize(stream));
    } else {
        OK(cublasSetMatrixAsync_64(rows, columns, size, source, host_pitch, device, device_pitch,
                                   stream));
        OK(cudaStreamSynchronize(stream));
        OK(cublasGetMatrix(rows, columns, size, device, device_pitch, downloaded, host_pitch));
    }
    copy_to_host_memory(device_contents, DEVICE, device, device_bytes);
    size_t mismatch_count = 0;
    for (size_t i = 0, pitch = (size_t)host_pitch * size; i < host_bytes; ++i)
        mismatch_count += downloaded[i] != (i % pitch < (size_t)rows * size ? source[i] : 0);
    for (size_t i = 0, pitch = (size_t)device_pitch * size; i < device_bytes; ++i)
        mismatch_count +=
            device_contents[i] != (i % pitch < (size_t)rows * size
                                       ? source[i / pitch * host_pitch * size + i % pitch]
                                       : 0);
    ck_assert_uint_eq(mismatch_count, 0);
    ck_assert_int_eq(cublasSetMatrix(-1, columns, size, source, host_pitch, device, device_pitch),
                     CUBLAS_STATUS_INVALID_VALUE);
    free(source);
    free(downloaded);
    free(device_contents);
}
END_TEST

SUITE(ON_GPU_SHARED, TEST(result_is_written_to_any_memory_kind),
      REPEATED(device_side_malloc_is_classified_as_device_memory, 2),
      TEST(dot_reads_any_memory_kind), TEST(partly_registered_array_is_staged),
      TEST(double_complex_scalars_need_only_8_byte_alignment),
      REPEATED(host_accessible_complex_arrays_need_only_8_byte_alignment, 2),
      REPEATED(pointer_batch_entries_need_only_8_byte_alignment, 2),
      TEST(write_combined_memory_is_read),
      TEST(unreferenced_band_corner_may_be_outside_the_allocation),
      TEST(padding_and_the_following_page_are_not_written),
      TEST(batch_may_mix_host_and_device_matrices),
      REPEATED(copies_write_only_the_specified_elements, COUNT_OF(copies)))
