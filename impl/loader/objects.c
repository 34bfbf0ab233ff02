#include "loader/objects.h"

#include "base/common.h"

#include <dlfcn.h>
#include <limits.h>
#include <unistd.h>

struct object_visitor {
    bool (*visit)(const struct loaded_object *, void *);
    void *context;
};

static const ElfW(Dyn) * find_tag(const ElfW(Dyn) * entry, ElfW(Sxword) tag)
{
    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        ++entry;
    return entry->d_tag == tag ? entry : NULL;
}

static const char *get_tag_string(const struct loaded_object *object, ElfW(Sxword) tag,
                                  const char *default_value)
{
    const ElfW(Dyn) *entry = find_tag(object->dynamic, tag);
    return entry ? object->strings + entry->d_un.d_val : default_value;
}

uint64_t object_get_tag_value(const struct loaded_object *object, ElfW(Sxword) tag)
{
    const ElfW(Dyn) *entry = find_tag(object->dynamic, tag);
    return entry ? entry->d_un.d_val : 0;
}

/* The loader relocates the address in a dynamic entry only if the dynamic section is writable. */
const void *object_get_table(const struct loaded_object *object, ElfW(Sxword) tag)
{
    const ElfW(Dyn) *entry = object->dynamic ? find_tag(object->dynamic, tag) : NULL;
    if (!entry)
        return NULL;
    return (const void *)(entry->d_un.d_ptr +
                          (entry->d_un.d_ptr < object->begin ? object->base : 0));
}

static int visit_object(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct loaded_object object = {
        .path = info->dlpi_name, .base = info->dlpi_addr, .begin = UINTPTR_MAX};
    for (int i = 0; i < info->dlpi_phnum; ++i) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        const uintptr_t begin = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC)
            object.dynamic = (const ElfW(Dyn) *)begin;
        if (segment->p_type == PT_LOAD) {
            object.begin = begin < object.begin ? begin : object.begin;
            object.end = begin + segment->p_memsz;
        }
    }
    if (!(object.strings = object_get_table(&object, DT_STRTAB)))
        return 0;
    object.soname = get_tag_string(&object, DT_SONAME, "");
    object.run_path = get_tag_string(&object, DT_RUNPATH, get_tag_string(&object, DT_RPATH, ""));
    object.has_runpath = find_tag(object.dynamic, DT_RUNPATH);
    const struct object_visitor *visitor = context;
    return visitor->visit(&object, visitor->context);
}

bool visit_loaded_objects(bool (*visit)(const struct loaded_object *, void *), void *context)
{
    return dl_iterate_phdr(visit_object, &(struct object_visitor){visit, context}) != 0;
}

static int read_event_count(struct dl_phdr_info *info, size_t size, void *event_count)
{
    (void)size;
    *(uint64_t *)event_count = info->dlpi_adds + info->dlpi_subs;
    return 1;
}

uint64_t get_load_event_count(void)
{
    uint64_t event_count = 0;
    dl_iterate_phdr(read_event_count, &event_count);
    return event_count;
}

const char *object_get_next_needed(const struct loaded_object *object, const ElfW(Dyn) * *entry)
{
    const ElfW(Dyn) *needed = find_tag(*entry, DT_NEEDED);
    if (!needed)
        return NULL;
    *entry = needed + 1;
    return object->strings + needed->d_un.d_val;
}

bool object_needs(const struct loaded_object *object, const char *soname)
{
    const ElfW(Dyn) *entry = object->dynamic;
    for (const char *needed; (needed = object_get_next_needed(object, &entry));)
        if (strcmp(needed, soname) == 0)
            return true;
    return false;
}

bool object_is_named(const struct loaded_object *object, const char *needed)
{
    return strcmp(object->soname, needed) == 0 ||
           strcmp(basename(object->path), basename(needed)) == 0;
}

static const ElfW(Sym) *
    match_symbol(const struct loaded_object *object, uint32_t index, const char *name)
{
    enum { HIDDEN_VERSION = 0x8000 };
    const ElfW(Sym) *symbol = (const ElfW(Sym) *)object_get_table(object, DT_SYMTAB) + index;
    const ElfW(Half) *versions = object_get_table(object, DT_VERSYM);
    if (symbol->st_shndx == SHN_UNDEF || strcmp(object->strings + symbol->st_name, name) != 0 ||
        (versions && (versions[index] & HIDDEN_VERSION)))
        return NULL;
    return symbol;
}

const ElfW(Sym) * object_find_symbol(const struct loaded_object *object, const char *name)
{
    const uint32_t *table = object_get_table(object, DT_GNU_HASH);
    const ElfW(Sym) *symbol = NULL;
    /* Without DT_GNU_HASH, search all symbols. The second word of DT_HASH is their count. */
    if (!table) {
        table = object_get_table(object, DT_HASH);
        for (uint32_t index = 0; table && index < table[1] && !symbol; ++index)
            symbol = match_symbol(object, index, name);
        return symbol;
    }
    enum { BUCKETS, FIRST_SYMBOL, FILTER_WORDS, HEADER = 4 };
    uint32_t hash = 5381;
    for (const char *character = name; *character; ++character)
        hash = hash * 33 + (unsigned char)*character;
    const uint32_t *buckets = table + HEADER + 2 * (size_t)table[FILTER_WORDS],
                   *chains = buckets + table[BUCKETS];
    for (uint32_t index = table[BUCKETS] ? buckets[hash % table[BUCKETS]] : 0; index && !symbol;
         ++index) {
        symbol = match_symbol(object, index, name);
        if (chains[index - table[FIRST_SYMBOL]] & 1U)
            break;
    }
    return symbol;
}

void *object_find_function(const struct loaded_object *object, const char *name)
{
    const ElfW(Sym) *symbol = object_find_symbol(object, name);
    if (!symbol)
        return NULL;
    void *address = (void *)(object->base + symbol->st_value);
    return ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC ? ((void *(*)(void))address)() : address;
}

bool object_is_shim(const struct loaded_object *object)
{
    return object_needs(object, REBLAS_SONAME);
}

bool get_executable_path(char *path)
{
    const ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - 1);
    path[max_i64(length, 0)] = '\0';
    return length > 0;
}

bool get_library_directory(void *library, char *directory)
{
    return dlinfo(library, RTLD_DI_ORIGIN, directory) == 0;
}

bool get_directory_of_address(const void *address, char *directory)
{
    Dl_info info;
    struct link_map *map = NULL;
    return dladdr1(address, &info, (void **)&map, RTLD_DL_LINKMAP) && *map->l_name &&
           get_library_directory(map, directory);
}
