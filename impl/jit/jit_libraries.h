/* Locates NVRTC and nvJitLink without loading them, and loads them on first use. */
#ifndef REBLAS_JIT_JIT_LIBRARIES_H
#define REBLAS_JIT_JIT_LIBRARIES_H

#include "jit/blob.h"
#include "loader/search.h"

/* CUDA 12's nvJitLink never returns the newer error codes, and without this macro its header
 * defines them all as the same value. */
#define NEW_ERROR_CODES
#include <nvJitLink.h>
#include <nvrtc.h>

#define NVRTC_FUNCTIONS(X)                                                                         \
    X(nvrtcVersion)                                                                                \
    X(nvrtcGetErrorString)                                                                         \
    X(nvrtcCreateProgram)                                                                          \
    X(nvrtcCompileProgram)                                                                         \
    X(nvrtcDestroyProgram)                                                                         \
    X(nvrtcGetProgramLogSize)                                                                      \
    X(nvrtcGetProgramLog)                                                                          \
    X(nvrtcGetPTXSize)                                                                             \
    X(nvrtcGetPTX)                                                                                 \
    X(nvrtcGetCUBINSize)                                                                           \
    X(nvrtcGetCUBIN)                                                                               \
    X(nvrtcGetLTOIRSize)                                                                           \
    X(nvrtcGetLTOIR)

#define NVJITLINK_FUNCTIONS(X)                                                                     \
    X(nvJitLinkCreate)                                                                             \
    X(nvJitLinkDestroy)                                                                            \
    X(nvJitLinkAddData)                                                                            \
    X(nvJitLinkComplete)                                                                           \
    X(nvJitLinkGetErrorLogSize)                                                                    \
    X(nvJitLinkGetErrorLog)                                                                        \
    X(nvJitLinkGetLinkedPtxSize)                                                                   \
    X(nvJitLinkGetLinkedPtx) X(nvJitLinkGetLinkedCubinSize) X(nvJitLinkGetLinkedCubin)

#define JIT_VERSION(major, minor) (100 * (major) + (minor))
#define GET_MINOR_VERSION(version) ((version) % 100)

extern struct jit_libraries {
    NVRTC_FUNCTIONS(FUNCTION_POINTER)
    NVJITLINK_FUNCTIONS(FUNCTION_POINTER)
    int compiler_version, linker_version; /* JIT_VERSION values */
} jit_libraries;

/* Extends `key` with the path, size and modification time of both libraries. */
cublasStatus_t extend_key_with_jit_libraries(cache_key *key);

cublasStatus_t load_jit_libraries(void);

/* The paths that a successful load_jit_libraries opened. */
const char *get_compiler_path(void);
const char *get_linker_path(void);

/* For the helper process, which loads only one library and is given its path. */
cublasStatus_t open_compiler(const char *path);
cublasStatus_t open_linker(const char *path);

#endif
