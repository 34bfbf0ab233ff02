#include "program/functions.h"

#include "base/text.h"
#include "base/types.h"
#include "program/expression.h"
#include "program/signature.h"

#include <stdio.h>

static const char *const role_names[FUNCTION_ROLE_COUNT] = {"transform", "combine", "identity",
                                                            "finish"};

/* Returns the return type of a named function, or NONE for void. */
static int get_return_type(const struct function_signature *signature)
{
    if (signature->returns_status)
        return CUDA_R_32I;
    return signature->returned_index == NONE ? NONE
                                             : signature->operands[signature->returned_index].type;
}

/* Writes the declaration of function `name`. `format_type` spells each type, by its name in the
 * kernel or in the user's source. */
static void write_declaration(FILE *stream, const struct function_signature *signature,
                              const char *name, struct type_text (*format_type)(int))
{
    const int result = get_return_type(signature);
    fprintf(stream, "%s %s(", result == NONE ? "void" : format_type(result).text, name);
    for (int i = 0; i < signature->parameter_count; ++i) {
        const struct function_operand *operand = &signature->operands[signature->order[i]];
        const bool is_const =
            operand->passing == PASS_INPUT_POINTER || operand->passing == PASS_CONST_POINTER;
        fprintf(stream, "%s%s%s%s", i ? ", " : "", is_const ? "const " : "",
                format_type(operand->type).text, operand->passing == PASS_VALUE ? "" : " *");
    }
    fputs(")", stream);
}

/* Returns the size of a by-value parameter of `type` in PTX, which widens 8-bit and 16-bit integers
 * but not a struct that contains one. */
static int get_parameter_bytes(int type)
{
    const bool is_small_integer =
        type == CUDA_R_8I || type == CUDA_R_8U || type == CUDA_R_16I || type == CUDA_R_16U;
    return is_small_integer ? (int)sizeof(int) : get_type_size(type);
}

static cublasStatus_t add_prototype(struct program *program, const char *name,
                                    const struct function_signature *signature)
{
    struct prototype *prototype = &program->prototypes[program->prototype_count++];
    *prototype = (struct prototype){name, NULL, {.count = signature->parameter_count}};
    if (get_return_type(signature) != NONE)
        prototype->sizes.result = get_parameter_bytes(get_return_type(signature));
    for (int i = 0; i < signature->parameter_count; ++i) {
        const struct function_operand *operand = &signature->operands[signature->order[i]];
        prototype->sizes.parameters[i] = operand->passing == PASS_VALUE
                                             ? get_parameter_bytes(operand->type)
                                             : (int)sizeof(void *);
    }
    size_t size;
    FILE *stream = open_text_stream(&prototype->text, &size);
    if (!stream)
        return FAIL_NO_HOST_MEMORY();
    write_declaration(stream, signature, name, get_type_user_name);
    return close_text_stream(stream);
}

/* Writes an adapter's prototype. The adapter takes the addresses of the result and of each
 * argument, and returns whether its fragment declares the function. */
static void write_adapter_prototype(FILE *stream, reblas_function_role role, int fragment,
                                    int parameter_count)
{
    fprintf(stream, "extern \"C\" __device__ bool reblas_%s_in_%d(void *reblas_result",
            role_names[role], fragment);
    for (int i = 0; i < parameter_count; ++i)
        fprintf(stream, ", void *reblas_%d", i);
    fputs(")", stream);
}

static void write_addresses(FILE *stream, const struct function_signature *signature)
{
    if (signature->returned_index == NONE)
        fputs("&reblas_status", stream);
    else
        fprintf(stream, "&reblas_%d", signature->returned_index);
    for (int i = 0; i < signature->parameter_count; ++i)
        fprintf(stream,
                signature->operands[signature->order[i]].is_array ? ", (void *)reblas_%d"
                                                                  : ", &reblas_%d",
                signature->order[i]);
    fputs(")", stream);
}

/* Writes a body that calls the named function through the adapter of the first source fragment that
 * declares it; link-time optimization removes the branches. A function that no source declares is
 * called directly: it is in a compiled fragment, or undefined. */
static void write_named_body(FILE *stream, const struct program *program, reblas_function_role role,
                             const struct function_signature *signature)
{
    fputs("int reblas_status = 0;\n", stream);
    for (int i = 0; i < program->fragment_count; ++i)
        if (program->fragments[i]->source) {
            fprintf(stream, "if (!reblas_%s_in_%d(", role_names[role], i);
            write_addresses(stream, signature);
            fputs(")\n", stream);
        }
    fprintf(stream, "reblas_call(linked::%s, ", program->functions[role].name);
    write_addresses(stream, signature);
    fputs(";\nreturn reblas_status;\n", stream);
}

static cublasStatus_t write_argument_names(FILE *stream, const char *names,
                                           reblas_function_role role,
                                           const struct function_signature *signature)
{
    int count = 0;
    for (const char *cursor = names; cursor && *(cursor += strspn(cursor, NAME_SEPARATORS));
         cursor += get_identifier_length(cursor))
        fprintf(stream, "const auto %.*s = ::widen(reblas_%d);\n",
                (int)get_identifier_length(cursor), cursor, count++);
    for (; !names && count < signature->input_count; ++count)
        fprintf(stream, "const auto %s = ::widen(reblas_%d);\n",
                signature->operands[count].default_name, count);
    if (count != signature->input_count)
        return FAIL(CUBLAS_STATUS_INVALID_VALUE,
                    "the %s expression has names = \"%.200s\", expected %d names", role_names[role],
                    names, signature->input_count);
    return CUBLAS_STATUS_SUCCESS;
}

static const char *get_default_expression(const struct program *program, reblas_function_role role)
{
    static const char *const reduction_defaults[FUNCTION_ROLE_COUNT] = {"x", "a + b",
                                                                        "ComputeType()", "a"};
    static const char *const gemm_defaults[FUNCTION_ROLE_COUNT] = {
        "convert_to<ComputeType>(x) * convert_to<ComputeType>(y)", "a + b", "ComputeType()",
        "value"};
    return program->kind == REBLAS_PRODUCT ? gemm_defaults[role] : reduction_defaults[role];
}

static cublasStatus_t write_expression_body(FILE *stream, const struct program *program,
                                            reblas_function_role role,
                                            const struct function_signature *signature)
{
    const struct user_function *function = &program->functions[role];
    TRY(write_argument_names(stream, function->argument_names, role, signature));
    fputs(signature->count > signature->input_count ? "::convert_into(" : "(void", stream);
    for (int i = signature->input_count; i < signature->count; ++i)
        fprintf(stream, i > signature->input_count ? ", reblas_%d" : "reblas_%d", i);
    fprintf(stream, ")(\n#line 1 \"the %s%s expression\"\n%s);\nreturn 0;\n",
            function->expression ? "" : "default ", role_names[role],
            function->expression ? function->expression : get_default_expression(program, role));
    return CUBLAS_STATUS_SUCCESS;
}

/* Writes the wrapper of the function for `role`. User names are declared and called in a namespace
 * so that they cannot collide with the templates' names; C linkage still resolves them to the same
 * functions. */
static cublasStatus_t write_function(FILE *stream, struct program *program,
                                     reblas_function_role role)
{
    const struct function_signature signature = make_function_signature(program, role);
    const char *name = program->functions[role].name;
    if (name) {
        TRY(add_prototype(program, name, &signature));
        fputs("namespace linked { extern \"C\" __device__ ", stream);
        write_declaration(stream, &signature, name, get_type_kernel_name);
        fputs("; }\n", stream);
        for (int i = 0; i < program->fragment_count; ++i) {
            write_adapter_prototype(stream, role, i, signature.parameter_count);
            fputs(";\n", stream);
        }
    }
    fprintf(stream, "namespace user {\n__device__ __forceinline__ int %s(", role_names[role]);
    for (int i = 0; i < signature.count; ++i) {
        const struct function_operand *operand = &signature.operands[i];
        fprintf(stream, "%s%s%s %sreblas_%d", i ? ", " : "",
                operand->passing == PASS_CONST_POINTER ? "const " : "",
                get_type_kernel_name(operand->type).text,
                operand->is_array           ? "*"
                : i < signature.input_count ? ""
                                            : "&",
                i);
    }
    fputs(")\n{\n", stream);
    if (name)
        write_named_body(stream, program, role, &signature);
    else
        TRY(write_expression_body(stream, program, role, &signature));
    fputs("}\n}\n", stream);
    if (role != REBLAS_TRANSFORM && role != REBLAS_FINISH)
        return CUBLAS_STATUS_SUCCESS;
    fprintf(stream, "#define %s_ARGUMENTS ", role == REBLAS_FINISH ? "FINISH" : "TRANSFORM");
    for (int i = 0; i < signature.count; ++i)
        fprintf(stream, "%s%s", i ? ", " : "", signature.operands[i].kernel_name);
    fputs("\n", stream);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t write_functions(struct program *program)
{
    size_t size;
    FILE *stream = open_text_stream(&program->functions_source, &size);
    if (!stream)
        return FAIL_NO_HOST_MEMORY();
    fprintf(stream,
            "#include \"program/narrow_element.cuh\"\n#include <reblas_adapter.cuh>\nusing "
            "ComputeType = %s;\n",
            get_type_kernel_name(program->accumulator_type).text);
    cublasStatus_t status = CUBLAS_STATUS_SUCCESS;
    for (reblas_function_role role = 0;
         role < FUNCTION_ROLE_COUNT && status == CUBLAS_STATUS_SUCCESS; ++role)
        if (program_has_function(program, role))
            status = write_function(stream, program, role);
    TRY(close_text_stream(stream));
    return status;
}

static void write_signature_check(FILE *stream, const struct function_signature *signature,
                                  const char *name)
{
    static const char *const templates[] = {"value", "input_pointer", "const_pointer",
                                            "output_pointer"};
    fputs("static_assert(reblas_signature<", stream);
    if (get_return_type(signature) != NONE)
        fprintf(stream, "reblas_value<%d>", get_return_type(signature));
    else
        fputs("reblas_void", stream);
    for (int i = 0; i < signature->parameter_count; ++i) {
        const struct function_operand *operand = &signature->operands[signature->order[i]];
        fprintf(stream, ", reblas_%s<%d>", templates[operand->passing], operand->type);
    }
    fprintf(stream, ">::reblas_matches((decltype(::%s) *)0),\n\"the program needs %s to be: ", name,
            name);
    write_declaration(stream, signature, name, get_type_user_name);
    fputs("\");\n", stream);
}

static bool is_named_earlier(const struct program *program, reblas_function_role role)
{
    for (reblas_function_role earlier = 0; earlier < role; ++earlier)
        if (program->functions[earlier].name &&
            strcmp(program->functions[earlier].name, program->functions[role].name) == 0)
            return true;
    return false;
}

/* A qualified name finds the fragment's own declaration if there is one, and otherwise the
 * placeholder that the using-directive imports. The call uses C linkage, so it never binds to a
 * static function of the same name. */
cublasStatus_t write_fragment_adapters(const struct program *program, int fragment, char **appendix)
{
    size_t size;
    FILE *stream = open_text_stream(appendix, &size);
    if (!stream)
        return FAIL_NO_HOST_MEMORY();
    fputs("#line 1 \"signature check\"\n#include <reblas_adapter.cuh>\n"
          "namespace reblas_placeholders {}\nusing namespace reblas_placeholders;\n",
          stream);
    for (reblas_function_role role = 0; role < FUNCTION_ROLE_COUNT; ++role) {
        const char *name = program->functions[role].name;
        if (!name)
            continue;
        const struct function_signature signature = make_function_signature(program, role);
        if (!is_named_earlier(program, role))
            fprintf(stream,
                    "namespace reblas_placeholders { static __device__ reblas_undeclared %1$s; }\n"
                    "namespace reblas_linked { extern \"C\" __device__ decltype(::%1$s) %1$s; }\n",
                    name);
        write_signature_check(stream, &signature, name);
        write_adapter_prototype(stream, role, fragment, signature.parameter_count);
        fprintf(stream, "\n{ return reblas_call(reblas_linked::%s, reblas_result", name);
        for (int i = 0; i < signature.parameter_count; ++i)
            fprintf(stream, ", reblas_%d", i);
        fputs("); }\n", stream);
    }
    return close_text_stream(stream);
}
