/* NVRTC reads headers on disk with fopen, and has no callback for it. The helper interposes fopen,
 * so that NVRTC keeps its own search order and file identities but reads normalized text. */
#ifndef REBLAS_JIT_HELPER_HEADER_FILES_H
#define REBLAS_JIT_HELPER_HEADER_FILES_H

/* After this call, a text file that is opened for reading passes through normalize_source. */
void enable_header_normalization(void);

#endif
