/* Fuzzes program arguments and loop requests, which are decoded from the input bytes as
 * integers. */
#include "parsers.h"

#include "base/types.h"
#include "program/build.h"
#include "program/loop.h"
#include "program/signature.h"

static void check_signature(const struct function_signature *signature,
                            reblas_convention convention)
{
    ASSERT_PROPERTY(0 <= signature->input_count && signature->input_count <= signature->count &&
                    signature->count <= MAX_PARAMETERS);
    unsigned parameter_mask =
        signature->returned_index == NONE ? 0 : 1U << signature->returned_index;
    for (int i = 0; i < signature->parameter_count; ++i) {
        ASSERT_PROPERTY(!(parameter_mask >> signature->order[i] & 1));
        parameter_mask |= 1U << signature->order[i];
    }
    ASSERT_PROPERTY(parameter_mask == (1U << signature->count) - 1);
    for (int i = 0; i < signature->count; ++i) {
        const struct function_operand *parameter = &signature->operands[i];
        ASSERT_PROPERTY(type_is_known(parameter->type) &&
                        (i < signature->input_count) == !!*parameter->default_name);
        ASSERT_PROPERTY(parameter->passing != PASS_VALUE || convention != REBLAS_BY_POINTER);
        for (int j = 0; j < i && *parameter->default_name; ++j)
            ASSERT_PROPERTY(strcmp(parameter->default_name, signature->operands[j].default_name) !=
                            0);
    }
}

/* `bytes` holds the program's kind, its calling convention, then each argument's kind and type. */
static bool check_arguments(const char *bytes, size_t size)
{
    const unsigned char *numbers = (const unsigned char *)bytes;
    struct program *program;
    if (size < 2)
        return false;
    ASSERT_PROPERTY(!program_create(numbers[0] % (REBLAS_LOOP + 1), &program));
    ASSERT_PROPERTY(!program_set_expression(program, REBLAS_TRANSFORM, "0", NULL));
    for (size_t offset = 2; offset + 1 < size; offset += 2)
        program_add_argument(
            program, (struct program_argument){.kind = numbers[offset] % (PROGRAM_LOOP_ARRAY + 1),
                                               .type = numbers[offset + 1],
                                               .access = OPERAND_READ});
    const reblas_convention convention = numbers[1] % CONVENTION_COUNT;
    for (int role = 0; role < FUNCTION_ROLE_COUNT; ++role)
        program->functions[role].convention = convention;
    /* program_build checks the architecture after all other validation and before it loads the
     * compiler. */
    const bool is_valid = program_build(program, 1, false) == CUBLAS_STATUS_ARCH_MISMATCH;
    for (int role = 0; is_valid && role < FUNCTION_ROLE_COUNT; ++role)
        if (program_has_function(program, role)) {
            const struct function_signature signature = make_function_signature(program, role);
            check_signature(&signature, convention);
        }
    program_destroy(program);
    return is_valid;
}

static struct blob create_gemm_arguments(void)
{
    const char numbers[] = {REBLAS_PRODUCT, REBLAS_WITH_STATUS, REBLAS_INDEX,     CUDA_R_64I,
                            REBLAS_INPUT,   CUDA_R_16F,         REBLAS_PARAMETER, CUDA_R_8I,
                            REBLAS_INPUT,   CUDA_C_64F,         REBLAS_INPUT,     CUDA_R_32F,
                            REBLAS_OUTPUT,  CUDA_R_64F};
    return copy_bytes(numbers, sizeof numbers);
}

const struct parser signature_parser = {
    "signature", create_gemm_arguments,
    DICTIONARY("\1", "\2", "\3", "\2\30", "\3\1", "\4\1", "\5\1\5\1\5\1\5\1\1\1\1\1\1\1\1\1"),
    check_arguments};

/* The run-time arguments of a loop with one input and one output array of doubles. */
struct request {
    struct bounds bounds;
    int64_t starts[2], extents[2], block_size;
};

/* Reference for loop_check, in 128-bit arithmetic that cannot overflow. */
static bool is_request_valid(const struct request *request)
{
    const __int128 step = request->bounds.step,
                   max_trip_count = (__int128)INT32_MAX * request->block_size;
    const __int128 max_end = request->bounds.start + max_trip_count * step;
    __int128 starts[2], ends[2];
    for (int i = 0; i < 2; ++i) {
        starts[i] = (uint64_t)request->starts[i];
        ends[i] = starts[i] + (__int128)request->extents[i] * sizeof(double);
        if (request->extents[i] < 0 || ends[i] - starts[i] > ((__int128)1 << 56) + sizeof(double))
            return false;
    }
    const bool overlaps =
        request->extents[0] && request->extents[1] && starts[0] < ends[1] && starts[1] < ends[0];
    return step && !overlaps &&
           (step > 0 ? max_end >= request->bounds.end : max_end <= request->bounds.end);
}

static bool check_request(const char *bytes, size_t size)
{
    struct request request = {0};
    struct program *loop;
    reblas_obstacle obstacle;
    memcpy(&request, bytes, min_i64(size, sizeof request));
    ASSERT_PROPERTY(!program_create(REBLAS_LOOP, &loop));
    for (int i = 0; i < 2; ++i)
        ASSERT_PROPERTY(!program_add_argument(
            loop, (struct program_argument){PROGRAM_LOOP_ARRAY, CUDA_R_64F,
                                            i ? OPERAND_WRITTEN : OPERAND_READ, NONE, 0}));
    if (program_set_block_size(loop, request.block_size) != CUBLAS_STATUS_SUCCESS)
        request.block_size = DEFAULT_BLOCK_SIZE;
    void *const data[] = {(void *)request.starts[0], (void *)request.starts[1]};
    const bool is_accepted =
        !loop_check(loop, &(struct loop_request){request.bounds, data, request.extents}, &obstacle);
    ASSERT_PROPERTY(is_accepted == is_request_valid(&request) && !(is_accepted && obstacle));
    program_destroy(loop);
    return is_accepted;
}

static struct blob create_request(void)
{
    const struct request boundary_request = {{0, 64L * INT32_MAX, 1}, {4096, 4128}, {4, 4}, 64};
    return copy_bytes(&boundary_request, sizeof boundary_request);
}

const struct parser loop_parser = {"loop", create_request, DICTIONARY("\1", "\5", "\xff"),
                                   check_request};
