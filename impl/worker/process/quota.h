/* A counting semaphore that unrelated processes share. Each unit is a lock on one byte of a file,
 * so nothing is written, and the kernel releases the units of a process that dies. */
#ifndef REBLAS_WORKER_PROCESS_QUOTA_H
#define REBLAS_WORKER_PROCESS_QUOTA_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_QUOTA_UNITS = 4096 };

struct quota {
    int descriptor;
    int64_t first_byte, capacity, held_count;
    bool is_held[MAX_QUOTA_UNITS];
};

/* `key` distinguishes the semaphores in one file. If `path` cannot be locked, the process has all
 * `capacity` units to itself. */
void quota_open(struct quota *quota, const char *path, uint32_t key, int64_t capacity);

/* Acquires or releases units until `count` are held. Returns false if too few are free. */
bool quota_resize(struct quota *quota, int64_t count);

int64_t quota_count_free(const struct quota *quota);

#endif
