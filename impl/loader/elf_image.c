#include "loader/elf_image.h"

#include "base/common.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MAX_TAGS = 4096 };

static bool read_at(const struct elf_image *image, uint64_t offset, void *value, size_t bytes)
{
    return offset <= image->size && bytes <= image->size - offset &&
           memcpy(value, image->bytes + offset, bytes);
}

/* Finds the first segment of type `type` or, for PT_LOAD, the one that contains `address`. */
static bool find_segment(const struct elf_image *image, uint32_t type, uint64_t address,
                         Elf64_Phdr *segment)
{
    for (uint64_t i = 0;
         i < image->header.e_phnum &&
         read_at(image, image->header.e_phoff + i * sizeof *segment, segment, sizeof *segment);
         ++i)
        if (segment->p_type == type &&
            (type != PT_LOAD || address - segment->p_vaddr < segment->p_filesz))
            return true;
    return false;
}

bool elf_is_x86_64(const Elf64_Ehdr *header)
{
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_machine == EM_X86_64;
}

bool elf_read_tag(const struct elf_image *image, uint64_t index, Elf64_Dyn *tag)
{
    return index < MAX_TAGS &&
           read_at(image, image->dynamic.p_offset + index * sizeof *tag, tag, sizeof *tag) &&
           tag->d_tag != DT_NULL;
}

bool elf_find_tag(const struct elf_image *image, int64_t type, uint64_t *value)
{
    Elf64_Dyn tag;
    bool is_found = false;
    for (uint64_t i = 0; elf_read_tag(image, i, &tag); ++i)
        if (tag.d_tag == type) {
            *value = tag.d_un.d_val;
            is_found = true;
        }
    return is_found;
}

bool elf_read_headers(struct elf_image *image)
{
    Elf64_Phdr load;
    uint64_t address = 0;
    if (!read_at(image, 0, &image->header, sizeof image->header) ||
        !find_segment(image, PT_DYNAMIC, 0, &image->dynamic) ||
        !elf_find_tag(image, DT_STRTAB, &address) || !find_segment(image, PT_LOAD, address, &load))
        return false;
    image->strings = address - load.p_vaddr + load.p_offset;
    return true;
}

/* Returns "" unless the string at `index` ends within `max_size` bytes and within the image. */
static const char *get_string(const struct elf_image *image, uint64_t index, size_t max_size)
{
    const uint64_t start = image->strings + index;
    for (uint64_t end = start; end < image->size && end - start < max_size; ++end)
        if (!image->bytes[end])
            return image->bytes + start;
    return "";
}

static void describe_library(const struct elf_image *image, struct library_info *info)
{
    Elf64_Dyn tag;
    Elf64_Phdr tls;
    for (uint64_t i = 0; elf_read_tag(image, i, &tag); ++i) {
        if (tag.d_tag != DT_SONAME && tag.d_tag != DT_NEEDED)
            continue;
        const char *name = get_string(image, tag.d_un.d_val, sizeof info->soname);
        if (tag.d_tag == DT_SONAME)
            memcpy(info->soname, name, strlen(name) + 1);
        else
            info->is_shim |= strcmp(name, REBLAS_SONAME) == 0;
    }
    if (find_segment(image, PT_TLS, 0, &tls)) {
        info->tls_size = tls.p_memsz;
        info->tls_alignment = tls.p_align;
    }
}

bool read_library_info(const char *path, struct library_info *info)
{
    *info = (struct library_info){.soname = ""};
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    const off_t size = lseek(file, 0, SEEK_END);
    void *bytes = size > 0 ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0) : MAP_FAILED;
    close(file);
    if (bytes == MAP_FAILED)
        return false;
    struct elf_image image = {.bytes = bytes, .size = size};
    const bool is_library = elf_read_headers(&image) && elf_is_x86_64(&image.header);
    if (is_library)
        describe_library(&image, info);
    munmap(bytes, size);
    return is_library;
}
