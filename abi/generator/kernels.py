"""Embeds device code in the library as text: the kernels, and the headers for users' sources."""

import hashlib
import re
from collections.abc import Mapping
from pathlib import Path

from .text import c_list, format_c_file

TOOLKIT_HEADERS = (
    *(f"cuda_{kind}.{suffix}" for kind in ("fp16", "bf16", "fp8") for suffix in ("h", "hpp")),
    "cuComplex.h",
)
INCLUDE_DIRECTIVE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)', re.MULTILINE)


def format_c_string(data: bytes) -> str:
    escaped = "".join(
        chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\?' else f"\\{byte:03o}"
        for byte in data
    )
    return f'"{escaped}"'


def format_header(name: str, text: bytes, indices: Mapping[str, int]) -> str:
    """Returns a struct embedded_header initializer. Each #include counts, even inside an #if."""
    digest = hashlib.sha256(name.encode() + b"\0" + text).hexdigest()
    included_names = {match.decode() for match in INCLUDE_DIRECTIVE.findall(text)}
    includes = [str(index) for other, index in indices.items() if other in included_names]
    array = f"(const int[]){{{c_list(includes)}}}" if includes else "NULL"
    return f'{{"{name}", {format_c_string(text)}, "{digest}", {len(includes)}, {array}}}\n'


def format_header_set(variable: str, paths: Mapping[str, Path]) -> str:
    indices = {name: index for index, name in enumerate(sorted(paths))}
    rows = c_list(format_header(name, paths[name].read_bytes(), indices) for name in indices)
    return (
        f"const struct embedded_headers {variable} =\n"
        f"{{{len(indices)}, (const struct embedded_header[]){{{rows}}}}};"
    )


def generate_files(root: Path, toolkit_include: Path) -> dict[str, str]:
    api_paths = [
        *(root / "api" / "device").iterdir(),
        root / "api" / "include" / "reblas_device.cuh",
    ]
    api_headers = {path.name: path for path in api_paths}
    toolkit_headers = {name: toolkit_include / name for name in TOOLKIT_HEADERS}
    directory = root / "kernels"
    kernel_files = {str(path.relative_to(directory)): path for path in directory.glob("*/*")}
    return {
        "kernel_files.c": format_c_file(
            '#include "jit/embedded_headers.h"',
            format_header_set("kernel_headers", kernel_files | api_headers),
        ),
        "bundled_headers.c": format_c_file(
            '#include "jit/embedded_headers.h"',
            format_header_set("bundled_headers", api_headers | toolkit_headers),
        ),
    }
