/* reblas: BLAS and user-defined device functions, on operands in any memory.
 *
 * Every function returns a status, except the two that return a string. After a failure,
 * reblas_message describes the cause. Constants have the values of their CUDA and cuBLAS
 * counterparts, so either may be passed. Any function may be called from any thread. */
#ifndef REBLAS_H
#define REBLAS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define REBLAS_API __attribute__((visibility("default")))

/* ---- Statuses ---- */

typedef int reblas_status; /* a cublasStatus_t */
enum {
    REBLAS_SUCCESS = 0,
    REBLAS_NOT_INITIALIZED = 1, /* a GPU, driver or library is missing */
    REBLAS_ALLOC_FAILED = 3,
    REBLAS_INVALID_VALUE = 7,
    REBLAS_ARCH_MISMATCH = 8,
    REBLAS_EXECUTION_FAILED = 13,
    REBLAS_INTERNAL_ERROR = 14,
    REBLAS_NOT_SUPPORTED = 15
};

/* Returns the message of the calling thread's last failure, valid until that thread's next call. */
REBLAS_API const char *reblas_message(void);
REBLAS_API const char *reblas_status_name(reblas_status status);

/* Sets `*position` to the position of the argument that the calling thread's last routine rejected,
 * through any interface, or to 0 if none. Positions start at 1 and, as in the reference BLAS,
 * exclude the handle, context and type. */
REBLAS_API reblas_status reblas_bad_argument(int *position);

/* Sets the calling thread's message and returns `status`. For bindings that validate arguments
 * themselves. */
REBLAS_API reblas_status reblas_fail(reblas_status status, const char *message);

/* ---- Types ---- */

typedef int reblas_type; /* a cudaDataType_t */
enum {
    REBLAS_R_32F = 0,
    REBLAS_R_64F = 1,
    REBLAS_R_16F = 2,
    REBLAS_R_8I = 3,
    REBLAS_C_32F = 4,
    REBLAS_C_64F = 5,
    REBLAS_R_8U = 8,
    REBLAS_R_32I = 10,
    REBLAS_R_32U = 12,
    REBLAS_R_16BF = 14,
    REBLAS_R_16I = 20,
    REBLAS_R_16U = 22,
    REBLAS_R_64I = 24,
    REBLAS_R_64U = 26,
    REBLAS_R_8F_E4M3 = 28,
    REBLAS_R_8F_E5M2 = 29
};

/* Sets `*type` to the type code of a user-defined struct, for use in programs. A type code needs
 * no release. */
REBLAS_API reblas_status reblas_type_struct(int64_t bytes, int64_t alignment, reblas_type *type);

REBLAS_API reblas_status reblas_type_size(reblas_type type, int64_t *bytes);
REBLAS_API reblas_status reblas_type_name(reblas_type type, const char **name);
/* Sets `*real` to the component type of a complex `type`, or to `type` itself if it is real. */
REBLAS_API reblas_status reblas_type_real(reblas_type type, reblas_type *real);

/* ---- Contexts ---- */

/* A context holds a device, a stream and a pointer mode. NULL selects the calling thread's default
 * context, which starts with the current device, the default stream and host pointer mode. Threads
 * may share a context while no thread modifies it. */
typedef struct reblas_context_data *reblas_context;

enum { REBLAS_CURRENT_DEVICE = -1 };

/* The pointer mode affects only pinned and managed scalars, which both host and device can
 * access. */
typedef int reblas_pointer_mode;
enum { REBLAS_POINTER_MODE_HOST = 0, REBLAS_POINTER_MODE_DEVICE = 1 };

REBLAS_API reblas_status reblas_context_create(reblas_context *context);
REBLAS_API reblas_status reblas_context_destroy(reblas_context context);
REBLAS_API reblas_status reblas_context_set_device(reblas_context context, int device);
REBLAS_API reblas_status reblas_context_get_device(reblas_context context, int *device);
/* `stream` is a cudaStream_t or CUstream. */
REBLAS_API reblas_status reblas_context_set_stream(reblas_context context, void *stream);
REBLAS_API reblas_status reblas_context_get_stream(reblas_context context, void **stream);
REBLAS_API reblas_status reblas_context_set_pointer_mode(reblas_context context,
                                                         reblas_pointer_mode mode);
REBLAS_API reblas_status reblas_context_get_pointer_mode(reblas_context context,
                                                         reblas_pointer_mode *mode);
/* Waits for the context's stream; succeeds immediately without a GPU. Fails, once, if a user
 * function returned a nonzero status in an asynchronous run. */
REBLAS_API reblas_status reblas_context_synchronize(reblas_context context);

/* ---- BLAS ---- */

typedef int reblas_transpose, reblas_fill, reblas_side, reblas_diagonal;
typedef int reblas_compute_type; /* a cublasComputeType_t, or the cudaDataType_t to compute in */
enum { REBLAS_OP_N = 0, REBLAS_OP_T = 1, REBLAS_OP_C = 2 };
enum { REBLAS_LOWER = 0, REBLAS_UPPER = 1 };
enum { REBLAS_LEFT = 0, REBLAS_RIGHT = 1 };
enum { REBLAS_NON_UNIT = 0, REBLAS_UNIT = 1 };

#include "reblas_routines.h"

/* ---- Helpers for shims and bindings ---- */

typedef int reblas_location;
enum {
    REBLAS_MEMORY_UNKNOWN = 0, /* null, or not mapped */
    REBLAS_MEMORY_HOST = 1,
    REBLAS_MEMORY_DEVICE = 2,
    REBLAS_MEMORY_PINNED = 3,
    REBLAS_MEMORY_MANAGED = 4,
    REBLAS_MEMORY_RESIDENT = 5 /* on the host, within a resident region */
};

REBLAS_API reblas_status reblas_pointer_location(const void *pointer, reblas_location *location);

/* Reads a scalar from any memory, in stream order, into `value` on the host. `value_type` is `type`
 * itself, REBLAS_C_64F or, for a real scalar, REBLAS_R_64F. */
REBLAS_API reblas_status reblas_scalar_read(reblas_context context, reblas_type type,
                                            const void *scalar, reblas_type value_type,
                                            void *value);

/* Copies one element of `type` from `staged` to `destination`, in any memory and in stream order.
 * Blocks only if `destination` is on the host. Does nothing if the two addresses are equal. */
REBLAS_API reblas_status reblas_result_deliver(reblas_context context, reblas_type type,
                                               const void *staged, void *destination);

/* ---- Resident regions ---- */

/* How calls may access a region: read the host's values, write new values, or both. */
typedef int reblas_intent;
enum { REBLAS_IN = 1, REBLAS_OUT = 2, REBLAS_IN_OUT = 3 };

/* Declares `bytes` bytes at `host` resident: calls use a device copy until it is released. */
REBLAS_API reblas_status reblas_resident_declare(reblas_context context, void *host, int64_t bytes,
                                                 reblas_intent intent);
/* Uploads the host's values of any subrange of a region. */
REBLAS_API reblas_status reblas_resident_to_device(reblas_context context, void *host,
                                                   int64_t bytes);
/* Downloads what calls have written to any subrange of a region. */
REBLAS_API reblas_status reblas_resident_to_host(reblas_context context, void *host, int64_t bytes);
/* Downloads all pending writes and releases the region that starts at `host`. */
REBLAS_API reblas_status reblas_resident_release(reblas_context context, void *host);
/* Releases the region that starts at `host` without a download. Works even after a device reset. */
REBLAS_API reblas_status reblas_resident_discard(reblas_context context, void *host);

#include "reblas_build.h"
#include "reblas_programs.h"

#ifdef __cplusplus
}
#endif

#include "reblas_type_of.h"

#endif
