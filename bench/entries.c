/* Times any entry of the routine table against cuBLAS, through any interface. */
#include "backend/cublas.h"
#include "bench.h"
#include "call/raw_arguments.h"

#include <ctype.h>
#include <dlfcn.h>
#include <limits.h>

/* Declared in cublas.h, which cannot be included together with cublas_v2.h. */
cublasStatus_t cublasGetError(void);

bool randomizes_interface;
const char *interface_name = "";

enum { MAX_FLOAT_ARGUMENTS = 4, NAME_BYTES = 64 };

/* A function and its arguments, split into the ABI's integer and floating-point classes. */
struct prepared_call {
    void *function;
    bool returns_status;
    int integer_count, float_count;
    raw_argument integers[MAX_ARGUMENTS + 1];
    double floats[MAX_FLOAT_ARGUMENTS];
    raw_argument referenced_values[MAX_ARGUMENTS]; /* the values that Fortran arguments point to */
};

static void add_integer_argument(struct prepared_call *call, raw_argument value)
{
    call->integers[call->integer_count++] = value;
}

static void run_prepared_call(const struct prepared_call *call)
{
    if (call->returns_status) {
        REQUIRE(
            call_with_raw_arguments(call->function, (void *)call->integers[0], call->integers + 1));
        return;
    }
#define SEVEN_INTEGERS                                                                             \
    raw_argument, raw_argument, raw_argument, raw_argument, raw_argument, raw_argument, raw_argument
    const raw_argument *integer_values = call->integers;
    const double *float_values = call->floats;
    ((void (*)(SEVEN_INTEGERS, SEVEN_INTEGERS, double, double, double, double))call->function)(
        integer_values[0], integer_values[1], integer_values[2], integer_values[3],
        integer_values[4], integer_values[5], integer_values[6], integer_values[7],
        integer_values[8], integer_values[9], integer_values[10], integer_values[11],
        integer_values[12], integer_values[13], float_values[0], float_values[1], float_values[2],
        float_values[3]);
}

DEFINE_TIMED(call_baseline, run_prepared_call(argument))
DEFINE_TIMED(call_reblas, run_prepared_call((const struct prepared_call *)argument + 1))

static void prepare_v2_call(struct prepared_call *prepared, void *function, const struct call *call,
                            const struct entry *entry)
{
    *prepared = (struct prepared_call){.function = function, .returns_status = true};
    add_integer_argument(prepared, (raw_argument)problem_handle);
    for (int i = 0; i < entry->signature.count; ++i)
        add_integer_argument(prepared, get_raw_argument(call, &entry->signature.arguments[i]));
}

static void prepare_native_call(struct prepared_call *prepared, const struct call *call)
{
    const struct signature *signature = &call->routine->signature;
    *prepared =
        (struct prepared_call){.function = get_native_function(call), .returns_status = true};
    add_integer_argument(prepared, 0);
    add_integer_argument(prepared, call_get_type(call));
    for (int i = 0; i < signature->count; ++i)
        add_integer_argument(prepared, get_raw_argument(call, &signature->arguments[i]));
}

/* The legacy and Fortran interfaces have no `result` parameter, and their trmm is in place. */
static bool is_legacy_parameter(const struct call *call, const struct argument *argument)
{
    const int output_index = call->routine->output_operand;
    return argument->kind == ARGUMENT_VALUE || argument->index != output_index ||
           !(call->routine->id == ROUTINE_trmm || strcmp(argument->name, "result") == 0);
}

static void prepare_legacy_call(struct prepared_call *prepared, void *function,
                                const struct call *call, bool is_fortran)
{
    const struct signature *signature = &call->routine->signature;
    *prepared = (struct prepared_call){.function = function};
    for (int i = 0; i < signature->count; ++i) {
        const struct argument *argument = &signature->arguments[i];
        const bool is_scalar =
            argument->kind == ARGUMENT_DATA && call_is_scalar(call, argument->index);
        raw_argument value = get_raw_argument(call, argument);
        if (!is_legacy_parameter(call, argument))
            continue;
        if (argument->kind == ARGUMENT_VALUE && argument->index > PARAMETER_BATCH)
            value = (unsigned char)get_flag_letters(argument->index)[value];
        prepared->referenced_values[i] = value;
        if (is_scalar && !is_fortran && call_get_spec(call, argument->index)->count == 1) {
            const int bytes = call_get_scalar_bytes(call, argument->index);
            memcpy(&prepared->floats[prepared->float_count], (void *)value, bytes);
            prepared->float_count += (int)ceil_div(bytes, sizeof(double));
        } else {
            add_integer_argument(prepared, is_fortran && !is_scalar
                                               ? (raw_argument)&prepared->referenced_values[i]
                                               : value);
        }
    }
}

static void *find_vendor_function(const char *name)
{
    for (int i = 0; i < VENDOR_COUNT; ++i)
        if (strcmp(vendor_names[i], name) == 0)
            return vendor_functions[i];
    return NULL;
}

static void *find_fortran_function(const char *legacy_name)
{
    char name[NAME_BYTES], path[PATH_MAX];
    snprintf(name, sizeof name, "cublas_%.40s_", legacy_name + strlen("cublas"));
    for (char *character = name; *character; ++character)
        *character = (char)tolower((unsigned char)*character);
    snprintf(path, sizeof path, "%s/../lib/libreblas_fortran.so", get_build_directory());
    return dlsym(dlopen(path, RTLD_NOW | RTLD_LOCAL), name);
}

/* The baseline of a Fortran wrapper is the legacy function, which the toolkit's wrapper calls. */
static bool prepare_legacy_pair(struct prepared_call *pair, const struct call *call,
                                const struct entry *entry, bool is_fortran)
{
    char name[NAME_BYTES];
    const char *suffix = strstr(entry->name, "_v2");
    cublasPointerMode_t mode;
    REQUIRE(cublasGetPointerMode(problem_handle, &mode));
    if (!suffix || mode == CUBLAS_POINTER_MODE_DEVICE)
        return false;
    snprintf(name, sizeof name, "%.*s", (int)(suffix - entry->name), entry->name);
    void *reblas = is_fortran ? find_fortran_function(name) : dlsym(RTLD_DEFAULT, name);
    if (!reblas)
        return false;
    prepare_legacy_call(&pair[0], find_vendor_function(name), call, false);
    prepare_legacy_call(&pair[1], reblas, call, is_fortran);
    return true;
}

/* Returns the variant of `entry` with the other integer width, or `entry` if there is none. */
static const struct entry *find_other_width_entry(const struct entry *entry)
{
    for (const struct entry *candidate = entries; candidate < entries + ENTRY_COUNT; ++candidate)
        if (candidate->types == entry->types && candidate->is_ilp64 != entry->is_ilp64 &&
            candidate->signature.count == entry->signature.count &&
            strncmp(candidate->name, entry->name,
                    strlen(entry->is_ilp64 ? candidate->name : entry->name)) == 0)
            return candidate;
    return entry;
}

/* Returns a scalar that causes neither a quick return nor overflow: a valid rotation for rot and
 * rotm, and otherwise -1. */
void *get_scalar(const struct call *call, int index, bool on_device)
{
    static cuDoubleComplex scalars[MAX_OPERANDS][3];
    const struct operand_spec *spec = call_get_spec(call, index);
    const cudaDataType_t type = call->operands[index].type;
    static const double rotation[] = {-1, 0.6, -0.8, 0.8, 0.6};
    for (int i = 0; i < spec->count && i < COUNT_OF(rotation); ++i)
        store_number(type, (char *)scalars[index] + (size_t)i * get_type_size(type),
                     call->routine->id == ROUTINE_rot ? (strcmp(spec->name, "c") == 0 ? 0.6 : 0.8)
                                                      : rotation[i]);
    if (!on_device)
        return scalars[index];
    char *copy = buffers[2] + BUFFER_BYTES + index * sizeof *scalars;
    REQUIRE(cudaMemcpy(copy, scalars[index], sizeof *scalars, cudaMemcpyDefault));
    return copy;
}

struct timing time_call(const struct call *call, const struct entry *entry, bool has_baseline)
{
    enum { V2, OTHER_WIDTH, NATIVE, LEGACY, FORTRAN };
    const int interface = randomizes_interface ? (int)get_random_between(V2, FORTRAN) : V2;
    struct prepared_call pair[2];
    entry =
        interface == OTHER_WIDTH || interface == FORTRAN ? find_other_width_entry(entry) : entry;
    prepare_v2_call(&pair[0], vendor_functions[entry->vendor_function], call, entry);
    prepare_v2_call(&pair[1], dlsym(RTLD_DEFAULT, entry->name), call, entry);
    interface_name = !randomizes_interface ? "" : entry->is_ilp64 ? "v2_64" : "v2";
    /* The native API takes a single type for all operands, and has 64-bit indices. */
    if (interface == NATIVE && get_type_size(call_get_type(call)) > 2 &&
        (entry->is_ilp64 || call->routine->level > 1 || call->routine->family < FAMILY_IAMAX)) {
        prepare_native_call(&pair[1], call);
        interface_name = "native";
    } else if (interface >= LEGACY &&
               prepare_legacy_pair(pair, call, entry, interface == FORTRAN)) {
        interface_name = interface == LEGACY ? "legacy" : "Fortran";
    }
    const struct timing timing =
        time_against_baseline(has_baseline ? call_baseline : NULL, call_reblas, pair);
    REQUIRE(cublasGetError() || VENDOR(cublasGetError)());
    return timing;
}
