/* A translation unit: a source with its target, options and available headers. */
#ifndef REBLAS_JIT_TRANSLATION_UNIT_H
#define REBLAS_JIT_TRANSLATION_UNIT_H

#include "jit/blob.h"
#include "jit/embedded_headers.h"
#include "jit/target.h"

#include <stdbool.h>

enum option_kind { OPTION_HEADER, OPTION_INCLUDE_PATH, OPTION_DEFINE, OPTION_KIND_COUNT };

/* `name` and `text` are a header's name and content, an absolute directory and "", or a macro's
 * name and value. */
struct option {
    enum option_kind kind;
    char *name, *text;
    struct option *next;
};

struct translation_unit {
    const char *name; /* for messages */
    const char *source;
    struct gpu_target target;
    const struct embedded_headers *embedded;
    const struct option *options;
    bool precompiles_headers, is_fragment;
    bool normalizes_files; /* headers on disk pass through normalize_source, in a subprocess */
};

struct include_scan {
    cache_key key;    /* covers the options and every candidate include path, present or not */
    bool is_complete; /* false if the files cannot be determined, as with #include MACRO */
    bool needs_normalization; /* normalize_source changes one of the files */
};

struct include_scan scan_includes(const struct translation_unit *unit);

/* Sets is_selected[i] to whether the unit may include unit->embedded->headers[i]. Only the selected
 * headers enter the cache key and reach NVRTC, so a missed dependency is a compile error, never a
 * stale cache entry. */
void select_embedded_headers(const struct translation_unit *unit, bool *is_selected);

/* Returns whether a user's header or include path overrides the embedded header `header_name`. */
bool is_header_overridden(const struct translation_unit *unit, const char *header_name);

#endif
