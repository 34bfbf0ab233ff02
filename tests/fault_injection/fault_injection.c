/* The definitions in this file interpose those of the C library in the program that links it. */
#include "fault_injection.h"

#include "loader/objects.h"
#include "suite.h"

#include <cuda.h>
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <xxhash.h>

enum {
    MAX_FRAMES = 40,
    MAX_SITES = 1 << 16,
    BUCKET_COUNT = 1 << 14,
    BUCKET_CAPACITY = 16,
    MAX_ATTEMPTS = 2000
};

/* Only this many occurrences of a call stack within one attempt are made to fail. */
enum { MAX_FAILED_OCCURRENCES = 4 };

static struct range {
    const char *soname;
    uintptr_t begin, end;
} reblas = {REBLAS_SONAME, 0, 0}, jansson = {"libjansson.so.4", 0, 0}, libc = {"libc.so.6", 0, 0};

static struct site {
    XXH64_hash_t stack;
    int attempt, occurrence, failed_count;
} sites[MAX_SITES];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uintptr_t blocks[BUCKET_COUNT][BUCKET_CAPACITY];
static atomic_int attempt_count, failure_count, live_block_count;
static atomic_bool is_injection_enabled;

static bool contains_address(const struct range *range, const void *address)
{
    return range->begin <= (uintptr_t)address && (uintptr_t)address < range->end;
}

static bool should_fail(XXH64_hash_t stack)
{
    pthread_mutex_lock(&lock);
    struct site *site = &sites[stack % MAX_SITES];
    while (site->stack && site->stack != stack)
        site = &sites[(site - sites + 1) % MAX_SITES];
    site->occurrence = site->attempt == attempt_count ? site->occurrence + 1 : 0;
    site->stack = stack;
    site->attempt = attempt_count;
    const bool is_failure =
        site->occurrence == site->failed_count && site->failed_count < MAX_FAILED_OCCURRENCES;
    site->failed_count += is_failure;
    pthread_mutex_unlock(&lock);
    failure_count += is_failure;
    return is_failure;
}

enum decision { UNTRACKED, ALLOW, INJECT_FAILURE };

/* An allocation that the C library makes on behalf of reblas is attributed to reblas. */
static enum decision classify_allocation(const void *caller)
{
    if (!is_injection_enabled ||
        !(contains_address(&reblas, caller) || contains_address(&jansson, caller) ||
          contains_address(&libc, caller)))
        return UNTRACKED;
    void *frames[MAX_FRAMES];
    const int count = backtrace(frames, MAX_FRAMES);
    int first = 0;
    while (first < count && frames[first] != caller)
        ++first;
    while (first < count && contains_address(&libc, frames[first]))
        ++first;
    if (first == count ||
        !(contains_address(&reblas, frames[first]) || contains_address(&jansson, frames[first])))
        return UNTRACKED;
    return should_fail(XXH3_64bits((void *)frames, count * sizeof *frames)) ? INJECT_FAILURE
                                                                            : ALLOW;
}

static void replace_block(uintptr_t block, uintptr_t old, uintptr_t new)
{
    _Atomic uintptr_t *bucket = blocks[XXH3_64bits(&block, sizeof block) % BUCKET_COUNT];
    for (int i = 0; block && i < BUCKET_CAPACITY; ++i)
        if (bucket[i] == old &&
            atomic_compare_exchange_strong(&bucket[i], &(uintptr_t){old}, new)) {
            live_block_count += new ? 1 : -1;
            return;
        }
}

static void track_block(uintptr_t block) { replace_block(block, 0, block); }
static void untrack_block(uintptr_t block) { replace_block(block, block, 0); }
int count_live_allocations(void) { return live_block_count; }

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-inconsistent-declaration-parameter-name)
 */
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void __libc_free(void *);

#define ALLOCATE(old, call)                                                                        \
    const enum decision decision = classify_allocation(__builtin_return_address(0));               \
    if (decision == INJECT_FAILURE) {                                                              \
        errno = ENOMEM;                                                                            \
        return NULL;                                                                               \
    }                                                                                              \
    untrack_block((uintptr_t)(old));                                                               \
    void *block = call;                                                                            \
    if (decision == ALLOW)                                                                         \
        track_block((uintptr_t)block);                                                             \
    return block

void *malloc(size_t size) { ALLOCATE(NULL, __libc_malloc(size)); }
void *calloc(size_t count, size_t size) { ALLOCATE(NULL, __libc_calloc(count, size)); }
void *realloc(void *old, size_t size) { ALLOCATE(old, __libc_realloc(old, size)); }

void free(void *block)
{
    untrack_block((uintptr_t)block);
    __libc_free(block);
}

static void *find_next_definition(const char *name)
{
    return dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5");
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument)
{
    const void *caller = __builtin_return_address(0);
    if (contains_address(&reblas, caller) && classify_allocation(caller) == INJECT_FAILURE)
        return EAGAIN;
    return ((__typeof__(&pthread_create))find_next_definition("pthread_create"))(thread, attributes,
                                                                                 run, argument);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-inconsistent-declaration-parameter-name)
 */

/* The driver and cuBLAS functions that can run out of memory, with the status that each returns. */
#define ALLOCATORS(X)                                                                              \
    X(cuMemAlloc_v2, CUDA_ERROR_OUT_OF_MEMORY)                                                     \
    X(cuMemAddressReserve, CUDA_ERROR_OUT_OF_MEMORY)                                               \
    X(cuMemCreate, CUDA_ERROR_OUT_OF_MEMORY)                                                       \
    X(cuMemMap, CUDA_ERROR_OUT_OF_MEMORY)                                                          \
    X(cuMemSetAccess, CUDA_ERROR_OUT_OF_MEMORY)                                                    \
    X(cuMemHostAlloc, CUDA_ERROR_OUT_OF_MEMORY)                                                    \
    X(cuMemPoolCreate, CUDA_ERROR_OUT_OF_MEMORY)                                                   \
    X(cuStreamCreate, CUDA_ERROR_OUT_OF_MEMORY)                                                    \
    X(cuEventCreate, CUDA_ERROR_OUT_OF_MEMORY)                                                     \
    X(cuUserObjectCreate, CUDA_ERROR_OUT_OF_MEMORY)                                                \
    X(cuDevicePrimaryCtxRetain, CUDA_ERROR_OUT_OF_MEMORY)                                          \
    X(cuLibraryLoadData, CUDA_ERROR_OUT_OF_MEMORY)                                                 \
    X(cuLibraryGetKernel, CUDA_ERROR_OUT_OF_MEMORY)                                                \
    X(cuLaunchKernelEx, CUDA_ERROR_OUT_OF_MEMORY)                                                  \
    X(cublasCreate_v2, REBLAS_ALLOC_FAILED)                                                        \
    X(cublasDgemm_v2_64, REBLAS_ALLOC_FAILED)                                                      \
    X(cublasDtrmm_v2_64, REBLAS_ALLOC_FAILED)                                                      \
    X(cublasDtrsm_v2_64, REBLAS_ALLOC_FAILED)

/* No wrapped function has more than 14 arguments. Excess arguments are only read, from the caller's
 * stack frame. */
#define SEVEN_ARGUMENTS(X, prefix)                                                                 \
    X(prefix##0), X(prefix##1), X(prefix##2), X(prefix##3), X(prefix##4), X(prefix##5), X(prefix##6)
#define RAW_ARGUMENTS(X) SEVEN_ARGUMENTS(X, a), SEVEN_ARGUMENTS(X, b)
#define DECLARED(name) uintptr_t name
#define PASSED(name) name

#define DEFINE_WRAPPER(name, failure)                                                              \
    static int (*real_##name)(RAW_ARGUMENTS(DECLARED));                                            \
    static int wrap_##name(RAW_ARGUMENTS(DECLARED))                                                \
    {                                                                                              \
        return classify_allocation(__builtin_return_address(0)) == INJECT_FAILURE                  \
                   ? (failure)                                                                     \
                   : real_##name(RAW_ARGUMENTS(PASSED));                                           \
    }
ALLOCATORS(DEFINE_WRAPPER)

static int (*real_allocate_from_pool)(RAW_ARGUMENTS(DECLARED)),
    (*real_free_to_pool)(uintptr_t, uintptr_t);

static int free_to_pool(uintptr_t block, uintptr_t stream)
{
    untrack_block(block);
    return real_free_to_pool(block, stream);
}

static int allocate_from_pool(RAW_ARGUMENTS(DECLARED))
{
    if (classify_allocation(__builtin_return_address(0)) == INJECT_FAILURE)
        return CUDA_ERROR_OUT_OF_MEMORY;
    const int result = real_allocate_from_pool(RAW_ARGUMENTS(PASSED));
    if (result == CUDA_SUCCESS)
        track_block(*(uintptr_t *)a0);
    return result;
}

/* libreblas resolves the wrapped functions with dlsym. */
void *dlsym(void *library, const char *name) /* NOLINT(readability-inconsistent-*) */
{
    void *function = ((__typeof__(&dlsym))find_next_definition("dlsym"))(library, name);
    if (!function || !contains_address(&reblas, __builtin_return_address(0)))
        return function;
    if (strcmp(name, "cuMemFreeAsync") == 0)
        return real_free_to_pool = function, free_to_pool;
    if (strcmp(name, "cuMemAllocFromPoolAsync") == 0)
        return real_allocate_from_pool = function, allocate_from_pool;
#define REPLACE(symbol, failure)                                                                   \
    if (strcmp(name, #symbol) == 0)                                                                \
        return real_##symbol = function, wrap_##symbol;
    ALLOCATORS(REPLACE)
    return function;
}

static bool record_range(const struct loaded_object *object, void *unused)
{
    (void)unused;
    struct range *const ranges[] = {&reblas, &jansson, &libc};
    for (int i = 0; i < COUNT_OF(ranges); ++i)
        if (strcmp(object->soname, ranges[i]->soname) == 0)
            *ranges[i] = (struct range){ranges[i]->soname, object->begin, object->end};
    return false;
}

__attribute__((constructor)) static void find_libraries(void)
{
    /* The first call of backtrace loads libgcc, which allocates. */
    backtrace(&(void *){NULL}, 1);
    dlopen(jansson.soname, RTLD_NOW | RTLD_LOCAL);
    visit_loaded_objects(record_range, NULL);
}

int fail_each_allocation(tested_operation *operation, void *context)
{
    memset(sites, 0, sizeof sites);
    failure_count = 0;
    for (int iteration = 0; iteration < MAX_ATTEMPTS; ++iteration) {
        const int previous_failure_count = failure_count;
        ++attempt_count;
        reblas_fail(REBLAS_SUCCESS, "");
        is_injection_enabled = true;
        const reblas_status status = operation(context);
        is_injection_enabled = false;
        if (failure_count == previous_failure_count) {
            ck_assert_msg(!status, "status %d without an injected failure: %s", status,
                          reblas_message());
            return failure_count;
        }
        ck_assert_msg(!status || strcasestr(reblas_message(), "memory") ||
                          strstr(reblas_message(), "ALLOC_FAILED") ||
                          strstr(reblas_message(), "thread"),
                      "the message for status %d omits the cause: %s", status, reblas_message());
    }
    ck_abort_msg("still failing after %d attempts", MAX_ATTEMPTS);
}
