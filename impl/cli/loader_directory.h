/* A path to lib/reblas that the loader's environment variables can hold. */
#ifndef REBLAS_CLI_LOADER_DIRECTORY_H
#define REBLAS_CLI_LOADER_DIRECTORY_H

/* Returns the real path, or a symbolic link if the real path has a character which the loader
 * interprets. Returns null after printing a message. */
const char *get_loader_directory(void);

#endif
