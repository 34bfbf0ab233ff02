#include "worker/process/quota.h"

#include "base/common.h"

#include <errno.h>
#include <fcntl.h>

void quota_open(struct quota *quota, const char *path, uint32_t key, int64_t capacity)
{
    *quota = (struct quota){.descriptor = open(path, O_RDWR | O_CLOEXEC),
                            .first_byte = (int64_t)key * MAX_QUOTA_UNITS,
                            .capacity = min_i64(capacity, MAX_QUOTA_UNITS)};
}

static struct flock make_lock(const struct quota *quota, int64_t unit, short type)
{
    return (struct flock){.l_type = type, .l_start = quota->first_byte + unit, .l_len = 1};
}

/* Fails only if another process holds `unit`. */
static bool set_lock(const struct quota *quota, int64_t unit, short type)
{
    struct flock lock = make_lock(quota, unit, type);
    return fcntl(quota->descriptor, F_OFD_SETLK, &lock) == 0 || errno != EAGAIN;
}

bool quota_resize(struct quota *quota, int64_t count)
{
    for (int64_t unit = 0; unit < quota->capacity && quota->held_count != count; ++unit) {
        const bool acquires = quota->held_count < count;
        if (quota->is_held[unit] != acquires &&
            set_lock(quota, unit, acquires ? F_WRLCK : F_UNLCK)) {
            quota->is_held[unit] = acquires;
            quota->held_count += acquires ? 1 : -1;
        }
    }
    return quota->held_count == count;
}

int64_t quota_count_free(const struct quota *quota)
{
    int64_t count = 0;
    for (int64_t unit = 0; unit < quota->capacity; ++unit) {
        struct flock lock = make_lock(quota, unit, F_WRLCK);
        count += !quota->is_held[unit] &&
                 (fcntl(quota->descriptor, F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK);
    }
    return count;
}
