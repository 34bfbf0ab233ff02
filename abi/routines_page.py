"""Prints docs/routines.md from the routine table."""

from routines import ROUTINES

INTRODUCTION = """# Routines

`python3 abi/routines_page.py` generates this page from the routine table. Each routine takes
operands in any memory. The [selection rules](kernel-selection.md) choose between a built-in kernel
and cuBLAS.

| routine | cuBLAS's names, after `cublas` | built-in kernel |
|---|---|---|"""


def main() -> None:
    print(INTRODUCTION)
    for routine in ROUTINES:
        names = [typed.name for typed in routine.typed] + [ex.name for ex in routine.extended]
        print(f"| {routine.name} | {', '.join(names)} | {'yes' if routine.family else 'no'} |")


if __name__ == "__main__":
    main()
