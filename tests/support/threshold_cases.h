/* Calls on both sides of each kernel selection threshold, from generate_threshold_cases.py. */
#ifndef REBLAS_TESTS_THRESHOLD_CASES_H
#define REBLAS_TESTS_THRESHOLD_CASES_H

#include "selection_rules.h"

struct threshold_case {
    unsigned table_mask; /* a bit for each enum rule_table that the case applies to */
    enum routine_id routine;
    cudaDataType_t type;
    int64_t parameters[PARAMETER_COUNT];
    int ld_padding; /* added to the minimum leading dimensions */
    bool is_in_place, allows_tf32;
    const struct kernel_spec *expected_kernel; /* null for cuBLAS */
};

extern const struct threshold_case threshold_cases[];
extern const int threshold_case_count;

/* Sets the parameters and leading dimensions of `call`, which has the case's routine. */
static inline void apply_threshold_case(const struct threshold_case *test_case, struct call *call)
{
    memcpy(call->parameters, test_case->parameters, (PARAMETER_DIAG + 1) * sizeof(int64_t));
    const struct signature *signature = &call->routine->signature;
    for (int i = 0; i < signature->count; ++i) {
        const int index = signature->arguments[i].index;
        if (signature->arguments[i].kind == ARGUMENT_LEADING)
            call->operands[index].ld_or_inc =
                call_get_footprint(call, index).height + test_case->ld_padding;
    }
}

#endif
