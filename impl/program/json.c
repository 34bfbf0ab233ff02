#include "program/json.h"

#include "base/common.h"
#include "base/once.h"

#include <errno.h>
#include <stdlib.h>

struct jansson jansson;

static cublasStatus_t open_library(void)
{
#define SYMBOL(name) REQUIRED_SYMBOL(jansson, name)
    const struct required_symbol symbols[] = {JSON_FUNCTIONS(SYMBOL)};
    const cublasStatus_t status = library_open("libjansson.so.4", symbols, COUNT_OF(symbols));
    return status ? FAIL(status, "plans need Jansson; install libjansson4: %s", get_last_error())
                  : status;
}

cublasStatus_t json_open(void)
{
    static struct once_state once;
    return run_once(&once, open_library);
}

struct reader {
    const char *next, *end;
    bool allocation_failed;
};

/* Jansson's read callback. Returns one byte per call, because Jansson clears errno for each number
 * that it parses. */
static size_t read_byte(void *byte, size_t capacity, void *context)
{
    (void)capacity;
    struct reader *reader = context;
    reader->allocation_failed |= errno == ENOMEM;
    if (reader->allocation_failed || reader->next == reader->end)
        return 0;
    *(char *)byte = *reader->next++;
    return 1;
}

cublasStatus_t json_parse(const char *text, size_t size, json_t **value)
{
    struct reader reader = {text, text + size, false};
    json_error_t error;
    errno = 0;
    *value = jansson.json_load_callback(read_byte, &reader, JSON_REJECT_DUPLICATES, &error);
    if (reader.allocation_failed || errno == ENOMEM) {
        json_free(*value);
        return FAIL_NO_HOST_MEMORY();
    }
    return *value ? CUBLAS_STATUS_SUCCESS
                  : FAIL(CUBLAS_STATUS_INVALID_VALUE, "line %d is not JSON in UTF-8: %s",
                         error.line, error.text);
}

json_t *json_encode_bytes(const char *bytes, size_t size)
{
    json_t *value = memchr(bytes, 0, size) ? NULL : jansson.json_pack("s%", bytes, size);
    char *hex = value ? NULL : malloc(2 * size + 1);
    if (!hex)
        return value;
    for (size_t i = 0; i < 2 * size; ++i)
        hex[i] = HEX_DIGITS[(unsigned char)bytes[i / 2] >> (i % 2 ? 0 : 4) & 0xf];
    value = jansson.json_pack("{s:s%}", "hex", hex, 2 * size);
    free(hex);
    return value;
}

bool json_decode_bytes(json_t *value, char **bytes, size_t *size)
{
    const char *text;
    if (jansson.json_unpack_ex(value, NULL, 0, "s%", &text, size) == 0)
        return (*bytes = strdup(text));
    if (jansson.json_unpack_ex(value, NULL, JSON_STRICT, "{s:s%}", "hex", &text, size) != 0 ||
        *size % 2 || strspn(text, HEX_DIGITS) != *size || !(*bytes = calloc((*size /= 2) + 1, 1)))
        return false;
    for (size_t i = 0; i < 2 * *size; ++i)
        (*bytes)[i / 2] =
            (char)((unsigned char)(*bytes)[i / 2] * 16 + strcspn(HEX_DIGITS, (char[]){text[i], 0}));
    return true;
}
