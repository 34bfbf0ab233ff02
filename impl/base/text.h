/* Output streams that write to memory. */
#ifndef REBLAS_BASE_TEXT_H
#define REBLAS_BASE_TEXT_H

#include "base/status.h"

#include <stdio.h>

/* Like open_memstream, except that an allocation failure is reported: fclose then fails and sets
 * `*text` to null. open_memstream would truncate the text silently. */
FILE *open_text_stream(char **text, size_t *size);

static inline cublasStatus_t close_text_stream(FILE *stream)
{
    return fclose(stream) == 0 ? CUBLAS_STATUS_SUCCESS : FAIL_NO_HOST_MEMORY();
}

#endif
