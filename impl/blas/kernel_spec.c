#include "blas/kernel_spec.h"

int find_covering_tile(const struct kernel_spec *spec, int type, int64_t rows, int64_t columns)
{
    int last_index = 0;
    for (int index = 0; index < spec->tile_table->count; ++index) {
        const struct tile tile = get_tile(spec, index, type);
        if (!tile.min_blocks_per_sm)
            continue;
        if (tile.rows >= rows && tile.columns >= columns)
            return index;
        last_index = index;
    }
    return last_index;
}
