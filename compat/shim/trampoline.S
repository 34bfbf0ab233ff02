#include "shim/trampoline.inc"

    .hidden export_trampoline
    define_trampoline export_trampoline, export_resolve
    define_trampoline reblas_fallback_trampoline, fallback_resolve
