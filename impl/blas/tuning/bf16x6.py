"""The FP32 and complex products that run on the bfloat16 tensor cores, which only sm_90 has."""

from collections.abc import Mapping, Sequence

from .notation import Rule


def make_rules(*conditions: str) -> list[Rule]:
    """In TF32 mode, cuBLAS needs one tensor-core product where this kernel needs six."""
    return [
        Rule("gemm_bf16x6", f"{condition} and not allows_tf32", "SC") for condition in conditions
    ]


# Below k = 64, the truncation within one k-tile could exceed cuBLAS's rounding error by 1.5x. A
# launch takes at least 8 us, and writing a real tile takes as long as 48 steps of k.
# fmt: off
GEMM = make_rules("min_mn > 64 and k >= 64 and "
                  "m * n * (k - SDCZ(48, 0, 0, 0)) >= SDCZ(8e7, inf, 2.5e7, inf)")
# Small unaligned entries gain on the output, but lose on the latency of their 4-byte loads.
GEMM_BATCHED = make_rules("min_mn >= 48 and max_mn > 128 and k >= 64 and "
                          "(is_aligned or max_mn >= 512 or k <= 96 or k >= SDCZ(256, 0, 0, 0)) and "
                          "m * n * (k - SDCZ(48, 0, 0, 0)) * batch >= SDCZ(8e7, inf, 2.5e7, inf)")

# For the smaller sizes of these routines, symm_trmm and gemm_split_k are faster.
SYMM = make_rules("min_mn > 64 and order >= 128 and m * n * order >= SDCZ(1e8, inf, 5e7, inf)")
TRMM = make_rules("min_mn > 64 and order >= 128 and m * n * order >= SDCZ(2e8, inf, 7e7, inf)")
SYRK = make_rules("n > 900 and k >= 64 and n * n * k >= SDCZ(1e8, inf, 5e7, inf)",
                  "n > SDCZ(200, 0, 80, 0) and k >= 64 and n * n * k >= SDCZ(3e8, inf, 6e7, inf)")
SYR2K = make_rules("n > 900 and k >= 64 and n * n * k >= SDCZ(2e8, inf, 8e7, inf)",
                   "n > 200 and k >= 64 and n * n * k >= SDCZ(4e8, inf, 8e7, inf)")
# fmt: on

# Measured against cuBLAS 13.1 and the other built-in kernels, on the H100 and H200.
BF16X6_RULES: Mapping[str, Sequence[Rule]] = {
    "gemm": GEMM,
    "symm": SYMM,
    "trmm": TRMM,
    "syrk": SYRK,
    "syr2k": SYR2K,
    "gemm_batched": GEMM_BATCHED,
}

# A quarter of the small sizes, so that a BLAS tester reaches both this kernel and the others.
SAMPLED_SIZES = {
    "gemm": "k % 4 == 1 and k > 1 and max_mn <= 1024 and k <= 4096",
    **dict.fromkeys(("symm", "trmm"), "order % 4 == 1 and order > 1 and max_mn <= 1024"),
    **dict.fromkeys(("syrk", "syr2k"), "k % 4 == 1 and k > 1 and n <= 1024 and k <= 4096"),
    "gemm_batched": "k % 4 == 1 and k > 1 and max_mn <= 1024 and k <= 4096 and batch <= 64",
}

FORCED_BF16X6_RULES: Mapping[str, Sequence[Rule]] = {
    group: [*rules, *make_rules(SAMPLED_SIZES[group])] for group, rules in BF16X6_RULES.items()
}
