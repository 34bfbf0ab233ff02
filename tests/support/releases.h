/* Each soname suffix, and the version line that the test client prints for it. */
#ifndef REBLAS_TESTS_RELEASES_H
#define REBLAS_TESTS_RELEASES_H

static const struct {
    const char *suffix, *version;
} releases[] = {
    {"8.0", "version 8000\n"},  {"9.0", "version 9000\n"},   {"9.1", "version 9010\n"},
    {"9.2", "version 9020\n"},  {"10.0", "version 10000\n"}, {"10", "version 10202\n"},
    {"11", "version 111103\n"},
#if REBLAS_CUDA_MAJOR == 12
    {"12", "version 12"},
#else
    {"12", "version 120903\n"}, {"13", "version 13"},
#endif
};

/* The number of cuBLASLt releases from 11 up to, but excluding, the build's release. */
enum { OLD_LT_RELEASE_COUNT = REBLAS_CUDA_MAJOR - 11 };

#endif
