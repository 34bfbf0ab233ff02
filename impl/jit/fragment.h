/* A fragment holds a user's device functions: source with its options, or compiled code. */
#ifndef REBLAS_JIT_FRAGMENT_H
#define REBLAS_JIT_FRAGMENT_H

#include "jit/link.h"
#include "jit/translation_unit.h"

#include <stdatomic.h>

enum { MAX_CODE_BYTES = 64 << 20, MAX_OPTIONS = 1024 };

/* A fragment is immutable once it is compiled or added to a program. */
struct fragment {
    atomic_int references;
    atomic_bool is_in_program;
    char *name, *log;
    enum code_format format; /* of the user's input */
    char *source;            /* null for compiled input */
    struct option *options;
    bool precompiles_headers;
    int architecture; /* passed to fragment_compile, or 0 */
    struct blob code;
};

/* Copies `bytes`, and detects the format from their content. */
cublasStatus_t fragment_create(const char *name, const void *bytes, size_t size,
                               struct fragment **fragment);
cublasStatus_t fragment_read(const char *path, struct fragment **fragment);

/* A header or define of the same name is replaced. */
cublasStatus_t fragment_add_option(struct fragment *fragment, enum option_kind kind,
                                   const char *name, const char *text);

/* Fails if the fragment is immutable. */
cublasStatus_t fragment_require_source(const struct fragment *fragment);

/* An `architecture` of 0 gives code for every supported architecture. */
cublasStatus_t fragment_compile(struct fragment *fragment, int architecture);

/* Adds a reference for a program, and makes the fragment immutable. */
void fragment_retain_immutable(struct fragment *fragment);
void fragment_release(struct fragment *fragment);

/* Converts the fragment to a linker input; the caller frees input->code. A source fragment is
 * recompiled for `architecture`, with `appendix` appended. */
cublasStatus_t fragment_get_link_input(const struct fragment *fragment, const char *appendix,
                                       int architecture, struct link_input *input);

#endif
