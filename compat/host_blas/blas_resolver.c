#include "host_blas/blas_resolver.h"

#include "dispatch/cost.h"
#include "dispatch/dispatch.h"
#include "host_blas/blas_arguments.h"
#include "host_blas/nvblas_conf.h"
#include "memory/resident.h"
#include "trace/output.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>

/* Set during a forwarded call, in which the BLAS library may call another interposed symbol. */
static _Thread_local bool is_forwarding;

struct blas_caller {
    struct host_blas_caller base;
    struct blas_symbol *symbol;
    const struct binding *binding;
    const struct call_frame *frame;
};

static void call_library(void *function, const struct blas_arguments *arguments)
{
    void (*call)(INTEGER_TYPES(16), double, double) = function;
    is_forwarding = true;
    call(ARRAY_ELEMENTS(16, arguments->integers), arguments->reals[0], arguments->reals[1]);
    is_forwarding = false;
}

/* The surplus stack arguments are read from the caller's frame. */
__attribute__((no_sanitize_address)) static void forward_call(const struct host_blas_caller *base)
{
    const struct blas_caller *caller = (const struct blas_caller *)base;
    const struct call_frame *frame = caller->frame;
    const struct blas_arguments arguments = {
        .integers = {ARRAY_ELEMENTS(6, frame->integer_registers), ARRAY_ELEMENTS(9, frame->stack)},
        .reals = {frame->float_registers[0][0], frame->float_registers[1][0]}};
    call_library(caller->binding->function, &arguments);
}

/* A tile task is a call of the original routine or of gemm. */
static bool run_tile(const struct host_blas_caller *base, const struct call *tile_call)
{
    const struct blas_caller *caller = (const struct blas_caller *)base;
    struct binding temporary;
    const struct binding *binding =
        tile_call->routine == caller->symbol->entry->routine
            ? caller->binding
            : get_binding(caller->symbol->gemm, caller->frame->return_address, &temporary);
    if (!binding->function)
        return false;
    struct blas_arguments arguments;
    pack_blas_arguments(tile_call, caller->symbol->is_cblas, &arguments);
    call_library(binding->function, &arguments);
    return true;
}

static void do_nothing(void) {}

/* Calls xerbla as a BLAS library would. Used if no library defines `symbol`. */
static void report_invalid_argument(const struct blas_symbol *symbol, int position)
{
    char routine[sizeof "DSYR2K"];
    snprintf(routine, sizeof routine, "%-6s", symbol->routine);
    for (char *letter = routine; *letter; ++letter)
        *letter = (char)toupper((unsigned char)*letter);
    void (*xerbla)(const char *, const int64_t *, size_t) = dlsym(RTLD_DEFAULT, "xerbla_");
    if (xerbla && !symbol->is_cblas)
        xerbla(routine, &(int64_t){position}, strlen(routine));
    else
        fprintf(stderr, "reblas: %s: invalid argument %d\n", symbol->name, position);
}

/* BLAS returns no status, so the output is filled with NaN. A call fails only if no CPU BLAS
 * exists, or if its operands are in a resident region, whose host copy is stale. */
static void report_failure(const struct call *call)
{
    const int output_index = call->routine->output_operand;
    const struct operand *output = &call->operands[output_index];
    const struct footprint shape = call_get_footprint(call, output_index);
    const int64_t size = get_type_size(output->type);
    set_last_error("%s failed, and its result is NaN: %s", call->context.name, get_last_error());
    print_last_error();
    for (int64_t j = 0; output->data && j < shape.columns; ++j) {
        const struct index_range rows = footprint_get_column_range(&shape, j);
        memset((char *)output->data + (rows.begin + j * shape.pitch) * size, UINT8_MAX,
               max_i64(rows.end - rows.begin, 0) * size);
    }
}

static void *dispatch_blas_call(struct blas_symbol *symbol, const struct binding *binding,
                                const struct call_frame *frame)
{
    const struct blas_caller caller = {
        {binding->function ? forward_call : NULL, run_tile}, symbol, binding, frame};
    const struct call_context context = {.name = symbol->name,
                                         .stream = PRIVATE_STREAM,
                                         .device = ANY_DEVICE,
                                         .is_blocking = true,
                                         .host_blas = &caller.base,
                                         .cpu_only_reason =
                                             binding->is_gpu_disabled ? "nvblas.conf" : NULL};
    struct call call;
    struct blas_scalar alpha;
    call_init(&call, &context, symbol->entry->routine, symbol->entry->types);
    const int invalid_position =
        unpack_blas_arguments(&call, symbol, binding->is_ilp64, frame, &alpha);
    /* The program's xerbla need not return, so no reblas frame may be on the stack. */
    if (invalid_position && binding->function)
        return binding->function;
    if (invalid_position)
        report_invalid_argument(symbol, invalid_position);
    else if (dispatch_call(&call) != CUBLAS_STATUS_SUCCESS)
        report_failure(&call);
    const int trace_file = nvblas_get_trace_file();
    if (trace_file >= 0 && !invalid_position)
        trace_print(
            trace_file, "reblas: %s m=%" PRId64 " n=%" PRId64 " k=%" PRId64 " route=%s (%s)\n",
            symbol->name, call.parameters[PARAMETER_M], call.parameters[PARAMETER_N],
            call.parameters[PARAMETER_K], get_route_name(call.trace.route), call.trace.reason);
    return do_nothing;
}

/* Returns the low 32 bits of the size at `index`. A larger size then only misses the offload. */
static uint32_t read_size(const struct blas_symbol *symbol, const struct call_frame *frame,
                          int index)
{
    return read_blas_integer(symbol, false,
                             get_integer_argument(frame, symbol->size_indices[index]));
}

/* Integer arithmetic leaves the caller's floating-point flags unchanged. */
static bool is_small_call(const struct blas_symbol *symbol, const struct call_frame *frame)
{
    const uint64_t m = read_size(symbol, frame, 0), n = read_size(symbol, frame, 1);
    const raw_argument side = get_integer_argument(frame, symbol->is_cblas);
    const uint64_t k = symbol->size_indices[2] >= 0 ? read_size(symbol, frame, 2)
                       : read_blas_flag(symbol, PARAMETER_SIDE, side) == CUBLAS_SIDE_RIGHT ? n
                                                                                           : m;
    return (unsigned __int128)(m * n) * k < MIN_OFFLOAD_VOLUME;
}

static bool may_skip_dispatch(const struct binding *binding)
{
    return binding->function && !binding->always_dispatches && !has_resident_regions();
}

__attribute__((noinline)) static void *resolve_any_call(struct blas_symbol *symbol,
                                                        const struct call_frame *frame)
{
    const int saved_errno = errno;
    struct binding temporary;
    const struct binding *binding = get_binding(symbol, frame->return_address, &temporary);
    const bool can_forward = (may_skip_dispatch(binding) && is_small_call(symbol, frame)) ||
                             (binding->function && is_forwarding);
    void *target = can_forward ? binding->function : dispatch_blas_call(symbol, binding, frame);
    errno = saved_errno;
    return target;
}

/* The path of a tiny call needs no stack frame and no other function. */
void *blas_resolve(struct export_slot *slot, const struct call_frame *frame)
{
    enum { MIN_OFFLOAD_ORDER = 128 };
    _Static_assert(MIN_OFFLOAD_ORDER * MIN_OFFLOAD_ORDER * MIN_OFFLOAD_ORDER == MIN_OFFLOAD_VOLUME,
                   "a tiny call is small");
    struct blas_symbol *symbol = slot->override;
    const uint32_t size_bits = read_size(symbol, frame, 0) | read_size(symbol, frame, 1) |
                               (symbol->size_indices[2] < 0 ? 0 : read_size(symbol, frame, 2));
    if (size_bits < MIN_OFFLOAD_ORDER)
        for (const struct binding *binding = symbol->bindings; binding; binding = binding->next)
            if (binding_covers(binding, frame->return_address) && !binding->is_dlclose_bypassed &&
                binding->generation == dlclose_count && may_skip_dispatch(binding))
                return binding->function;
    return resolve_any_call(symbol, frame);
}
