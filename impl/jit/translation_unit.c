/* Resolves #include lines recursively without a preprocessor, so that a cache hit needs no
 * compiler. The scan is conservative: it ignores #if, and hashes every path where an included file
 * could be. */
#include "jit/translation_unit.h"

#include "base/common.h"
#include "base/files.h"
#include "jit/normalize.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <utlist.h>

enum { MAX_INCLUDED_FILES = 4096 };

struct included_file {
    char *path;
    struct included_file *next;
};

struct scan {
    const struct translation_unit *unit;
    cache_key key;
    struct included_file *files;
    int file_count;
    bool is_complete, needs_normalization;
};

static void add_file(struct scan *scan, char *path)
{
    for (const struct included_file *existing = scan->files; existing; existing = existing->next)
        if (strcmp(existing->path, path) == 0)
            return;
    struct included_file *file =
        ++scan->file_count <= MAX_INCLUDED_FILES ? malloc(sizeof *file) : NULL;
    if (!file || !(file->path = strdup(path))) {
        free(file);
        scan->is_complete = false;
        return;
    }
    LL_APPEND(scan->files, file);
}

static void scan_directory(struct scan *scan, const char *directory, int directory_length,
                           const char *name, int name_length)
{
    char path[PATH_MAX], real_directory[PATH_MAX], resolved[PATH_MAX];
    if (snprintf(path, sizeof path, "%.*s%s%.*s", directory_length, directory,
                 directory_length ? "/" : "", name_length, name) >= PATH_MAX ||
        access(path, F_OK) != 0) {
        scan->key = extend_key_with_text(scan->key, "");
        return;
    }
    /* A symbolic link's includes are relative to the link, so only its directory is resolved. */
    char *slash = strrchr(path, '/');
    if (slash)
        *slash = '\0';
    if (!realpath(slash ? slash > path ? path : "/" : ".", real_directory) ||
        snprintf(resolved, sizeof resolved, "%s/%s", real_directory, slash ? slash + 1 : path) >=
            PATH_MAX) {
        scan->is_complete = false;
        return;
    }
    scan->key = extend_key_with_text(scan->key, resolved);
    add_file(scan, resolved);
}

static void resolve_include(struct scan *scan, const char *includer, const char *name, int length)
{
    const char *slash = strrchr(includer, '/');
    scan_directory(scan, includer, *name != '/' && slash ? (int)max_i64(slash - includer, 1) : 0,
                   name, length);
    for (const struct option *option = scan->unit->options; option; option = option->next)
        if (option->kind == OPTION_INCLUDE_PATH && *name != '/')
            scan_directory(scan, option->name, (int)strlen(option->name), name, length);
}

static bool is_directive(const char *text, const char *word)
{
    if (word - text >= 6 && starts_with(word - 6, "__has_"))
        return true;
    while (word > text && strchr(" \t\\\r\n", word[-1]))
        --word;
    return word > text && (word[-1] == '#' || (word - text > 1 && starts_with(word - 2, "*/")));
}

/* Returns the next header name at or after *cursor, without its opening quote, and advances
 * *cursor. Returns null at the end of `text`. Clears *is_complete if a directive has no literal
 * name. */
static const char *find_next_include(const char *text, const char **cursor, bool *is_complete)
{
    for (const char *word; (word = strstr(*cursor, "include"));) {
        *cursor = word + strlen(starts_with(word, "include_next") ? "include_next" : "include");
        const char *name = *cursor + strspn(*cursor, " \t(");
        if (*name == '"' || *name == '<')
            return name + 1;
        if (is_directive(text, word) && *name != ')' && *name != '\n')
            *is_complete = false;
    }
    return NULL;
}

static int get_header_name_length(const char *name) { return (int)strcspn(name, "\">\n"); }

static void scan_text(struct scan *scan, const char *includer, const char *text)
{
    const char *cursor = text;
    for (const char *name; (name = find_next_include(text, &cursor, &scan->is_complete));)
        resolve_include(scan, includer, name, get_header_name_length(name));
}

static void scan_file(struct scan *scan, const char *path)
{
    struct blob text;
    if (file_read(path, MAX_SOURCE_BYTES, &text.data, &text.size) != CUBLAS_STATUS_SUCCESS) {
        /* The compiler skips a directory that has the header's name. */
        scan->is_complete &= is_directory(path);
        return;
    }
    char *normalized = normalize_source(text.data);
    if (normalized) {
        const bool is_changed = strcmp(normalized, text.data) != 0;
        scan->needs_normalization |= is_changed;
        scan->key = extend_key(scan->key, text.data, text.size);
        /* An older release may have cached NVRTC's output for the text before normalization. */
        if (is_changed)
            scan->key = extend_key_with_text(scan->key, normalized);
        scan_text(scan, path, normalized);
    } else {
        scan->is_complete = false;
    }
    free(normalized);
    free(text.data);
}

struct include_scan scan_includes(const struct translation_unit *unit)
{
    struct scan scan = {.unit = unit, .is_complete = true};
    scan_text(&scan, unit->name, unit->source);
    for (const struct option *option = unit->options; option; option = option->next) {
        scan.key = extend_key(scan.key, &option->kind, sizeof option->kind);
        scan.key = extend_key_with_text(extend_key_with_text(scan.key, option->name), option->text);
        if (option->kind == OPTION_HEADER)
            scan_text(&scan, option->name, option->text);
    }
    /* An embedded header may include another one that a file in the user's include paths overrides.
     */
    for (int i = 0; i < unit->embedded->count; ++i) {
        const char *name = unit->embedded->headers[i].name;
        if (is_header_overridden(unit, name))
            resolve_include(&scan, "", name, (int)strlen(name));
    }
    for (const struct included_file *file = scan.files; file && scan.is_complete; file = file->next)
        scan_file(&scan, file->path);
    for (struct included_file *file = scan.files, *next; file; file = next) {
        next = file->next;
        free(file->path);
        free(file);
    }
    return (struct include_scan){scan.key, scan.is_complete, scan.needs_normalization};
}

void select_embedded_headers(const struct translation_unit *unit, bool *is_selected)
{
    memset(is_selected, 0, unit->embedded->count * sizeof *is_selected);
    /* A user's header, in memory or on disk, may include any embedded header. */
    bool is_complete = !unit->is_fragment && !unit->options && !unit->normalizes_files;
    const char *cursor = unit->source;
    for (const char *name;
         is_complete && (name = find_next_include(unit->source, &cursor, &is_complete));)
        is_complete &=
            mark_included_headers(unit->embedded, name, get_header_name_length(name), is_selected);
    for (int i = 0; i < unit->embedded->count; ++i)
        is_selected[i] |= !is_complete;
}

bool is_header_overridden(const struct translation_unit *unit, const char *header_name)
{
    char path[PATH_MAX];
    for (const struct option *option = unit->options; option; option = option->next) {
        if (option->kind == OPTION_HEADER && strcmp(option->name, header_name) == 0)
            return true;
        if (option->kind == OPTION_INCLUDE_PATH &&
            snprintf(path, sizeof path, "%s/%s", option->name, header_name) < PATH_MAX &&
            access(path, F_OK) == 0)
            return true;
    }
    return false;
}
