#include "call/raw_arguments.h"

#include "base/text.h"

#include <inttypes.h>

char *format_arguments(const struct call *call, const struct signature *signature)
{
    char *text = NULL;
    size_t size;
    FILE *stream = open_text_stream(&text, &size);
    if (!stream)
        return NULL;
    for (int i = 0; i < signature->count; ++i) {
        const struct argument *argument = &signature->arguments[i];
        fprintf(stream, argument->kind == ARGUMENT_DATA ? "%s%s=%#" PRIxPTR : "%s%s=%" PRIdPTR,
                i ? ", " : "", argument->name, get_raw_argument(call, argument));
    }
    fclose(stream);
    return text;
}
