/* Reads the headers of an ELF file without loading it or allocating. The bytes may be arbitrary. */
#ifndef REBLAS_LOADER_ELF_IMAGE_H
#define REBLAS_LOADER_ELF_IMAGE_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

struct elf_image {
    const char *bytes;
    uint64_t size;
    Elf64_Ehdr header;
    Elf64_Phdr dynamic;
    uint64_t strings; /* the file offset of the dynamic string table */
};

bool elf_is_x86_64(const Elf64_Ehdr *header);

/* Fills in the fields after `size`. Returns false if the image has no dynamic section. */
bool elf_read_headers(struct elf_image *image);

/* Returns false if `index` is at or past the end of the dynamic section. */
bool elf_read_tag(const struct elf_image *image, uint64_t index, Elf64_Dyn *tag);

/* Finds the last entry of type `type`, which is the one that the loader uses. */
bool elf_find_tag(const struct elf_image *image, int64_t type, uint64_t *value);

struct library_info {
    char soname[64]; /* empty if it is absent or longer */
    bool is_shim;
    uint64_t tls_size, tls_alignment;
};

/* Returns false unless `path` is a dynamic ELF file for x86-64. */
bool read_library_info(const char *path, struct library_info *info);

#endif
