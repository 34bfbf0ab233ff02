"""Builds the manual's code blocks against an installation. Arguments: PREFIX CUDA_HEADERS PAGE...

harness.c or harness.f90 includes a block that is not a complete program, and declares its
variables. Python blocks are run by this interpreter, and shell blocks are only parsed.
"""

import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

SCRIPT_DIRECTORY = Path(__file__).resolve().parent
BLOCK = re.compile(r"^ *(```+|~~~+) *(\S*).*\n((?:.*\n)*?) *\1", re.MULTILINE)
COMPLETE_PROGRAM = re.compile(r"\bint main\(|^ *program ", re.MULTILINE)
EXTENSIONS = {
    "c": "c",
    "cuda": "cu",
    "fortran": "f90",
    "python": "py",
    "cmake": "cmake",
    "sh": "sh",
}
NOT_CODE = ("", "text")


def get_commands(
    block: str, is_complete: bool, prefix: Path, cuda_headers: Path
) -> dict[str, list[str]]:
    source = block if is_complete else block.replace("block", "harness")
    common_arguments = [source, "-Werror", "-I.", f"-I{prefix}/include", f"-L{prefix}/lib"]
    cublas = [f"-isystem{cuda_headers}", f"-L{prefix}/lib/reblas", "-lcublas"]
    return {
        "c": [
            "cc",
            "-std=c17",
            *common_arguments,
            *cublas,
            "-lreblas",
            f"-Wl,-rpath-link,{prefix}/lib/reblas",
        ],
        "cuda": [f"{prefix}/bin/reblas", "compile", block],
        "fortran": ["gfortran", "-std=f2018", *common_arguments, "-lreblas_module", "-lreblas"],
        "python": [sys.executable, block],
        "cmake": ["sh", "-c", 'cmake -B out "$0" && cmake --build out', f"-Dreblas_ROOT={prefix}"],
        "sh": ["bash", "-n", block],
    }


def build_block(language: str, code: str, prefix: Path, cuda_headers: Path) -> str | None:
    if language not in EXTENSIONS:
        return f"no build command for the language {language}"
    block = f"block.{EXTENSIONS[language]}"
    command = get_commands(block, bool(COMPLETE_PROGRAM.search(code)), prefix, cuda_headers)[
        language
    ]
    with tempfile.TemporaryDirectory() as directory:
        shutil.copytree(SCRIPT_DIRECTORY, directory, dirs_exist_ok=True)
        shutil.copy(
            SCRIPT_DIRECTORY.parents[2] / "examples" / "host_arrays.c", Path(directory, "main.c")
        )
        Path(directory, block).write_text(code, encoding="utf-8")
        result = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
    return result.stdout + result.stderr + "The command failed." if result.returncode else None


def main() -> None:
    prefix, cuda_headers, *pages = (Path(argument).resolve() for argument in sys.argv[1:])
    errors = []
    for page in pages:
        text = page.read_text(encoding="utf-8")
        for block in BLOCK.finditer(text):
            if block[2] not in NOT_CODE:
                line = text.count("\n", 0, block.start()) + 1
                errors.append(
                    build_block(block[2], textwrap.dedent(block[3]), prefix, cuda_headers)
                )
                print(f"{page.name}:{line}: {block[2]}: {errors[-1] or 'passed'}")
    sys.exit(not errors or any(errors))


main()
