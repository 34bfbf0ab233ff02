"""Prints docs/kernel-selection.md from the rule tables in impl/blas/tuning/."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "impl" / "blas"))

from tuning import TABLES
from tuning.notation import GROUPS, TYPES, VARIABLES, Table

INTRODUCTION = """# Kernel selection

`python3 abi/kernel_selection_page.py` generates this page from the rule tables in
`impl/blas/tuning/`.

For a call on the GPU, reblas reads the routine's rules from top to bottom. The first rule that
matches selects a built-in kernel or cuBLAS. If none matches, cuBLAS runs the call. Some arguments
and settings [select cuBLAS at any size](replacing-cublas.md#coverage). cuBLAS also runs a symmetric
or triangular matrix-vector product with n above 262,144.

## Notation

Conditions are Python expressions over the cuBLAS arguments. `transa` is true for a transposed A,
and `side` for `CUBLAS_SIDE_RIGHT`. `SDCZ(s, d, c, z)` gives a limit for each type. Type H is half,
bfloat16 or int8, and uses the limit of S. In a pointer batch, the addresses and strides are 0.

| variable | meaning | definition |
|---|---|---|
| `element_bytes` | size of an element of A | |
| `allows_tf32` | A is in FP32, and the math mode or compute type lets cuBLAS round it | |"""

TABLE_INTRODUCTION = """
## Tables

A GPU uses the first table whose condition holds. `sm` is 90 for sm_90, and `fp64_ratio` is FP32
throughput divided by FP64 throughput, as the driver reports it.

| table | condition | basis |
|---|---|---|"""


def format_code(expression: str) -> str:
    return "always" if expression == "True" else "`{}`".format(expression.replace("|", r"\|"))


def print_rules(table: Table) -> None:
    print(f"\n## {table.name}\n")
    if table.base:
        print(f"Other routines use the rules of [{table.base.name}](#{table.base.name}).\n")
    print("| routines | types | condition | selects |\n|---|---|---|---|")
    for group, rules in table.rules.items():
        label = GROUPS[group].replace(" ", ", ")
        for rule in rules:
            types = "all" if rule.types == TYPES else ", ".join(rule.types)
            kernel = format_code(rule.kernel) if rule.kernel else "cuBLAS"
            print(f"| {label} | {types} | {format_code(rule.condition)} | {kernel} |")
            label = ""


def main() -> None:
    print(INTRODUCTION)
    for name, (definition, description) in VARIABLES.items():
        print(f"| `{name}` | {description} | {format_code(definition)} |")
    print(TABLE_INTRODUCTION)
    for table in TABLES:
        link = f"[{table.name}](#{table.name})"
        print(f"| {link} | {format_code(table.condition)} | {table.description} |")
    for table in sorted(TABLES, key=lambda table: table.base is not None):
        print_rules(table)


if __name__ == "__main__":
    main()
