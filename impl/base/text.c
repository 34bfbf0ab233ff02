#include "base/text.h"

#include "base/common.h"

#include <stdlib.h>

struct sink {
    char **text;
    size_t *size, capacity;
    bool allocation_failed;
};

static ssize_t append_to_sink(void *cookie, const char *bytes, size_t count)
{
    struct sink *sink = cookie;
    const size_t needed = *sink->size + count + 1;
    if (!sink->allocation_failed && needed > sink->capacity) {
        char *resized = realloc(*sink->text, sink->capacity = needed + needed / 2);
        sink->allocation_failed = !resized;
        *sink->text = resized ? resized : *sink->text;
    }
    if (!sink->allocation_failed) {
        *(char *)mempcpy(*sink->text + *sink->size, bytes, count) = '\0';
        *sink->size += count;
    }
    return (ssize_t)count;
}

static int close_sink(void *cookie)
{
    struct sink *sink = cookie;
    append_to_sink(sink, "", 0);
    const bool is_complete = !sink->allocation_failed;
    if (!is_complete) {
        free(*sink->text);
        *sink->text = NULL;
        *sink->size = 0;
    }
    free(sink);
    return is_complete ? 0 : EOF;
}

FILE *open_text_stream(char **text, size_t *size)
{
    *text = NULL;
    *size = 0;
    struct sink *sink = malloc(sizeof *sink);
    if (!sink)
        return NULL;
    *sink = (struct sink){.text = text, .size = size};
    FILE *stream = fopencookie(
        sink, "w", (cookie_io_functions_t){.write = append_to_sink, .close = close_sink});
    if (!stream)
        free(sink);
    return stream; /* NOLINT(clang-analyzer-unix.Malloc): the stream owns the sink */
}
