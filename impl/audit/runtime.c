#include "audit/runtime.h"

#include "base/common.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

char **initial_arguments, **initial_environment, *program_invocation_name;
static const ElfW(auxv_t) * auxiliary_vector;
static const struct link_map *first_map;

void runtime_initialize(char **arguments, char **environment)
{
    program_invocation_name = arguments[0];
    initial_arguments = arguments;
    initial_environment = environment;
    while (*environment)
        ++environment;
    auxiliary_vector = (const ElfW(auxv_t) *)(environment + 1);
}

void runtime_select_namespace(const struct link_map *member)
{
    for (first_map = member; first_map->l_prev;)
        first_map = first_map->l_prev;
}

/* Reports only the base address and the dynamic section of each object. */
int dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context)
{
    int result = 0;
    for (const struct link_map *map = first_map; map && !result; map = map->l_next) {
        const ElfW(Phdr)
            segments[] = {{.p_type = PT_LOAD},
                          {.p_type = PT_DYNAMIC, .p_vaddr = (uintptr_t)map->l_ld - map->l_addr}};
        struct dl_phdr_info info = {.dlpi_addr = map->l_addr,
                                    .dlpi_name = map->l_name,
                                    .dlpi_phdr = segments,
                                    .dlpi_phnum = COUNT_OF(segments)};
        result = visit(&info, sizeof info, context);
    }
    return result;
}

unsigned long getauxval(unsigned long type)
{
    for (const ElfW(auxv_t) *entry = auxiliary_vector; entry->a_type != AT_NULL; ++entry)
        if (entry->a_type == type)
            return entry->a_un.a_val;
    return 0;
}

/* No privilege check is needed, because the loader ignores this module in a set-user-ID process. */
char *secure_getenv(const char *name)
{
    for (char **entry = initial_environment; *entry; ++entry)
        if (starts_with(*entry, name) && (*entry)[strlen(name)] == '=')
            return *entry + strlen(name) + 1;
    return NULL;
}

static long invoke_syscall(long number, const long arguments[6])
{
    enum { MAX_ERROR = 4095 };
    register long fourth __asm__("r10") = arguments[3];
    register long fifth __asm__("r8") = arguments[4];
    register long sixth __asm__("r9") = arguments[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(fourth),
                       "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
    return number < 0 && number >= -MAX_ERROR ? -1 : number;
}

#define SYSCALL(name, ...) invoke_syscall(SYS_##name, (const long[6]){__VA_ARGS__})

int open(const char *path, int flags, ...) { return SYSCALL(openat, AT_FDCWD, (long)path, flags); }
int close(int file) { return SYSCALL(close, file); }
int access(const char *path, int mode) { return SYSCALL(access, (long)path, mode); }
off_t lseek(int file, off_t offset, int whence) { return SYSCALL(lseek, file, offset, whence); }
int munmap(void *address, size_t size) { return SYSCALL(munmap, (long)address, size); }

void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    return (void *)SYSCALL(mmap, (long)address, size, protection, flags, file, offset);
}

/* statx is used because stat is an inline function in the headers of older C libraries. */
int statx(int directory, const char *path, int flags, unsigned mask, struct statx *status)
{
    return SYSCALL(statx, directory, (long)path, flags, mask, (long)status);
}

ssize_t getdents64(int file, void *buffer, size_t size)
{
    return SYSCALL(getdents64, file, (long)buffer, size);
}

ssize_t read(int file, void *buffer, size_t size)
{
    return SYSCALL(read, file, (long)buffer, size);
}

ssize_t readlink(const char *path, char *buffer, size_t size)
{
    return SYSCALL(readlink, (long)path, (long)buffer, size);
}

char *getcwd(char *buffer, size_t size)
{
    return SYSCALL(getcwd, (long)buffer, size) < 0 ? NULL : buffer;
}

int execve(const char *path, char *const arguments[], char *const environment[])
{
    return SYSCALL(execve, (long)path, (long)arguments, (long)environment);
}

void *memcpy(void *destination, const void *source, size_t size)
{
    for (size_t i = 0; i < size; ++i)
        ((char *)destination)[i] = ((const char *)source)[i];
    return destination;
}

void *memset(void *destination, int value, size_t size)
{
    for (size_t i = 0; i < size; ++i)
        ((char *)destination)[i] = (char)value;
    return destination;
}

int memcmp(const void *left, const void *right, size_t size)
{
    int difference = 0;
    for (size_t i = 0; i < size && !difference; ++i)
        difference = ((const unsigned char *)left)[i] - ((const unsigned char *)right)[i];
    return difference;
}

size_t strlen(const char *text)
{
    size_t length = 0;
    while (text[length])
        ++length;
    return length;
}

int strncmp(const char *left, const char *right, size_t size)
{
    size_t i = 0;
    while (i < size && left[i] && left[i] == right[i])
        ++i;
    return i < size ? (unsigned char)left[i] - (unsigned char)right[i] : 0;
}

int strcmp(const char *left, const char *right) { return strncmp(left, right, SIZE_MAX); }

char *strchr(const char *text, int character)
{
    while (*text && *text != character)
        ++text;
    return *text == character ? (char *)text : NULL;
}

char *strrchr(const char *text, int character)
{
    const char *match = NULL;
    for (; *text; ++text)
        match = *text == character ? text : match;
    return (char *)match;
}

char *strstr(const char *text, const char *substring)
{
    while (*text && !starts_with(text, substring))
        ++text;
    return *text ? (char *)text : NULL;
}

size_t strcspn(const char *text, const char *delimiters)
{
    size_t length = 0;
    while (!strchr(delimiters, text[length]))
        ++length;
    return length;
}

char *basename(const char *path)
{
    char *slash = strrchr(path, '/');
    return slash ? slash + 1 : (char *)path;
}
