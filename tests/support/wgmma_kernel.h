/* A kernel that compiles only for sm_90a. */
#ifndef REBLAS_TESTS_WGMMA_KERNEL_H
#define REBLAS_TESTS_WGMMA_KERNEL_H

#include "jit/kernel.h"

enum { WGMMA_THREAD_COUNT = 128, WGMMA_OUTPUT_COUNT = 64 * 8, WGMMA_EXPECTED_VALUE = 16 * 2 * 3 };

/* multiply(float *d) computes a 64 x 8 x 16 FP16 gemm with all of A equal to 2 and all of B equal
 * to 3, so the result does not depend on the operand layouts. */
static inline struct kernel_source make_wgmma_source(bool is_arch_specific)
{
    static char text[] =
        "extern \"C\" __global__ void multiply(float *d) {\n"
        "  __shared__ __align__(128) unsigned b[128];\n"
        "  const unsigned a = 0x40004000;\n"
        "  b[threadIdx.x] = 0x42004200;\n"
        "  asm volatile(\"fence.proxy.async;\" ::: \"memory\");\n"
        "  __syncthreads();\n"
        "  const unsigned long long descriptor =\n"
        "      (__cvta_generic_to_shared(b) & 0x3ffff) >> 4 | 8ULL << 16 | 16ULL << 32;\n"
        "  float4 sum = {0, 0, 0, 0};\n"
        "  asm volatile(\"wgmma.fence.sync.aligned;\"\n"
        "      \"wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16\"\n"
        "      \" {%0, %1, %2, %3}, {%4, %4, %4, %4}, %5, 1, 1, 1, 0;\"\n"
        "      \"wgmma.commit_group.sync.aligned;\"\n"
        "      \"wgmma.wait_group.sync.aligned 0;\"\n"
        "      : \"+f\"(sum.x), \"+f\"(sum.y), \"+f\"(sum.z), \"+f\"(sum.w)\n"
        "      : \"r\"(a), \"l\"(descriptor) : \"memory\");\n"
        "  ((float4 *)d)[threadIdx.x] = sum;\n"
        "}\n";
    return (struct kernel_source){
        .name = "multiply", .text = text, .is_arch_specific = is_arch_specific};
}

#endif
