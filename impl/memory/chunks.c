#include "memory/chunks.h"

#include <emmintrin.h>

enum { CPU_CACHE_LINE_BYTES = 64, MIN_NON_TEMPORAL_BYTES = 2048 };

void transfer_merge_columns(struct transfer *transfer)
{
    const struct footprint *shape = &transfer->shape;
    if (!footprint_is_dense(shape) || transfer->device_pitch != shape->rows)
        return;
    int64_t elements = shape->rows * shape->columns;
    if (!transfer->host_pointers && transfer->host_stride == elements) {
        elements *= transfer->count;
        transfer->count = 1;
    }
    transfer->shape = make_vector_footprint(elements, 1);
    transfer->device_pitch = elements;
}

struct chunk_layout make_chunk_layout(const struct transfer *transfer, int64_t chunk_bytes)
{
    struct chunk_layout layout = {.transfer = *transfer};
    transfer_merge_columns(&layout.transfer);
    const struct footprint *shape = &layout.transfer.shape;
    const int64_t elements = chunk_bytes / transfer->element_bytes;
    layout.rows = min_i64(shape->height, elements);
    layout.columns = elements / layout.rows;
    layout.count = ceil_div(shape->height, layout.rows) *
                   ceil_div(shape->columns * layout.transfer.count, layout.columns);
    return layout;
}

struct chunk get_chunk(const struct chunk_layout *layout, int64_t index)
{
    const struct footprint *shape = &layout->transfer.shape;
    const int64_t chunks_per_column = ceil_div(shape->height, layout->rows);
    const int64_t first_column = index / chunks_per_column * layout->columns;
    const int64_t columns =
        min_i64(layout->columns, shape->columns * layout->transfer.count - first_column);
    int64_t begin = index % chunks_per_column * layout->rows;
    int64_t end = min_i64(begin + layout->rows, shape->height);
    /* Only the rows in which a triangle has elements are copied. */
    if (layout->transfer.count == 1 && shape->diagonal_row < 0) {
        begin = max_i64(begin, footprint_get_column_range(shape, first_column).begin);
        end = min_i64(end, footprint_get_column_range(shape, first_column + columns - 1).end);
    }
    return (struct chunk){begin, max_i64(0, end - begin), first_column, columns};
}

/* With a constant `bytes`, each memcpy compiles to one move instruction. */
static inline void copy_elements(char *destination, int64_t destination_stride, const char *source,
                                 int64_t source_stride, int64_t count, size_t bytes)
{
    for (int64_t i = 0; i < count; ++i)
        memcpy(destination + i * destination_stride, source + i * source_stride, bytes);
}

/* Non-temporal stores avoid reading each destination line before it is overwritten. The hardware
 * prefetcher stops at page boundaries, so the source is prefetched `prefetch_distance` bytes
 * ahead. */
static void copy_non_temporal(char *destination, const char *source, size_t bytes,
                              int64_t prefetch_distance)
{
    const size_t head = -(uintptr_t)destination % CPU_CACHE_LINE_BYTES,
                 end = bytes - (bytes - head) % CPU_CACHE_LINE_BYTES;
    memcpy(destination, source, head);
    for (size_t line = head; line < end; line += CPU_CACHE_LINE_BYTES) {
        _mm_prefetch(source + line + prefetch_distance, _MM_HINT_T1);
#pragma GCC unroll 4
        for (size_t offset = line; offset < line + CPU_CACHE_LINE_BYTES; offset += sizeof(__m128i))
            _mm_stream_si128((__m128i *)(destination + offset),
                             _mm_loadu_si128((const __m128i *)(source + offset)));
    }
    memcpy(destination + end, source + end, bytes - end);
    _mm_sfence();
}

static void copy_strided(char *destination, int64_t destination_stride, const char *source,
                         int64_t source_stride, int64_t count, size_t bytes)
{
    if (bytes == 4)
        copy_elements(destination, destination_stride, source, source_stride, count, 4);
    else if (bytes == 8)
        copy_elements(destination, destination_stride, source, source_stride, count, 8);
    else if (bytes == 16)
        copy_elements(destination, destination_stride, source, source_stride, count, 16);
    else if (bytes >= MIN_NON_TEMPORAL_BYTES)
        for (int64_t i = 0; i < count; ++i)
            copy_non_temporal(destination + i * destination_stride, source + i * source_stride,
                              bytes, count > 1 ? source_stride : PAGE_BYTES);
    else
        copy_elements(destination, destination_stride, source, source_stride, count, bytes);
}

static char *get_host_array(const struct transfer *transfer, int64_t array_index)
{
    if (transfer->host_pointers)
        return transfer->host_pointers[array_index];
    const int64_t offset = transfer->host_axes ? axes_get_offset(transfer->host_axes, array_index)
                                               : array_index * transfer->host_stride;
    return transfer->host + offset * transfer->element_bytes;
}

int64_t chunk_copy(const struct transfer *transfer, const struct chunk *chunk, char *buffer,
                   enum direction direction)
{
    const struct footprint *shape = &transfer->shape;
    const int64_t element_bytes = transfer->element_bytes;
    const int64_t host_stride = shape->pitch * element_bytes,
                  buffer_stride = chunk->rows * element_bytes;
    const bool is_rectangle = footprint_is_rectangle(shape);
    int64_t copied = 0;
    for (int64_t column_offset = 0, columns; column_offset < chunk->columns;
         column_offset += columns) {
        const int64_t array_index = (chunk->first_column + column_offset) / shape->columns;
        const int64_t column = (chunk->first_column + column_offset) % shape->columns;
        columns =
            is_rectangle ? min_i64(shape->columns - column, chunk->columns - column_offset) : 1;
        const struct index_range rows = footprint_get_column_range(shape, column);
        const int64_t begin = max_i64(rows.begin, chunk->first_row);
        const int64_t bytes =
            (min_i64(rows.end, chunk->first_row + chunk->rows) - begin) * element_bytes;
        if (bytes <= 0)
            continue;
        char *host =
            get_host_array(transfer, array_index) + column * host_stride + begin * element_bytes;
        char *packed =
            buffer + column_offset * buffer_stride + (begin - chunk->first_row) * element_bytes;
        if (direction == TO_DEVICE)
            copy_strided(packed, buffer_stride, host, host_stride, columns, bytes);
        else
            copy_strided(host, host_stride, packed, buffer_stride, columns, bytes);
        copied += columns * bytes;
    }
    return copied;
}
