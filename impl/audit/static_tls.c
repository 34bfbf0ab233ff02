#include "audit/static_tls.h"

#include "audit/execute.h"
#include "audit/runtime.h"
#include "base/settings.h"
#include "loader/elf_image.h"
#include "loader/paths.h"

/* glibc reads every GLIBC_TUNABLES entry of the environment, and skips unknown tunables. */
#define ACTIVE_NAME "GLIBC_TUNABLES"
#define INACTIVE_NAME "REBLAS_TLS_PAD"
#define REBLAS_TUNABLE "=reblas.static_tls="
#define GLIBC_TUNABLE "glibc.rtld.optional_static_tls="

_Static_assert(sizeof ACTIVE_NAME == sizeof INACTIVE_NAME, "the entry is renamed in place");

enum {
    AUDIT_ALLOWANCE_BYTES = 144, /* what glibc adds for each audit module, besides its C library */
    DEFAULT_OPTIONAL_BYTES = 512,
    MAX_ALIGNMENT = 64,
    MAX_DIGITS = 20,
};

static uint64_t reserved_bytes = AUDIT_ALLOWANCE_BYTES;

static uint64_t parse_number(const char *text)
{
    uint64_t number = 0;
    for (; *text >= '0' && *text <= '9'; ++text)
        number = number * 10 + (*text - '0');
    return number;
}

static const char *format_number(uint64_t number, char buffer[MAX_DIGITS + 1])
{
    char *digit = buffer + MAX_DIGITS;
    for (*digit = '\0'; number > 0; number /= 10)
        *--digit = (char)('0' + number % 10);
    return digit;
}

void static_tls_initialize(void)
{
    for (char **entry = initial_environment; *entry; ++entry)
        if (starts_with(*entry, ACTIVE_NAME REBLAS_TUNABLE)) {
            reserved_bytes += parse_number(*entry + strlen(ACTIVE_NAME REBLAS_TUNABLE));
            memcpy(*entry, INACTIVE_NAME, strlen(INACTIVE_NAME));
        }
}

static void execute_with_reserve(uint64_t bytes)
{
    char entry[PATH_MAX], reserve_digits[MAX_DIGITS + 1], total_digits[MAX_DIGITS + 1];
    const char *tunables = get_environment_value(ACTIVE_NAME),
               *setting = tunables ? strstr(tunables, GLIBC_TUNABLE) : NULL;
    const uint64_t optional_bytes =
        setting ? parse_number(setting + strlen(GLIBC_TUNABLE)) : DEFAULT_OPTIONAL_BYTES;
    if (BUILD_PATH(entry, ACTIVE_NAME REBLAS_TUNABLE, format_number(bytes, reserve_digits),
                   ":" GLIBC_TUNABLE, format_number(optional_bytes + bytes, total_digits)))
        reexecute_process(INACTIVE_NAME "=", entry);
}

/* Only the executable and objects with DF_STATIC_TLS may have initial-exec relocations. */
static bool uses_initial_exec(const struct loaded_object *object)
{
    return !*object->path || object_get_tag_value(object, DT_FLAGS) & DF_STATIC_TLS;
}

static bool refers_to_tls_of(const struct loaded_object *object, void *context)
{
    const struct loaded_object *library = context;
    if (!uses_initial_exec(object))
        return false;
    const ElfW(Rela) *relocations = object_get_table(object, DT_RELA);
    const ElfW(Sym) *symbols = object_get_table(object, DT_SYMTAB);
    const size_t count = object_get_tag_value(object, DT_RELASZ) / sizeof *relocations;
    for (size_t i = object_get_tag_value(object, DT_RELACOUNT); i < count; ++i) {
        if (ELF64_R_TYPE(relocations[i].r_info) != R_X86_64_TPOFF64)
            continue;
        const size_t index = ELF64_R_SYM(relocations[i].r_info);
        if (index && symbols[index].st_shndx == SHN_UNDEF
                ? object_find_symbol(library, object->strings + symbols[index].st_name) != NULL
                : object->dynamic == library->dynamic)
            return true;
    }
    return false;
}

/* glibc accounts for the TLS of the executable and of the C library. */
static bool is_accounted_for(const struct loaded_object *object)
{
    return !*object->path || strcmp(object->soname, "libc.so.6") == 0;
}

static bool needs_reserve(const struct loaded_object *object)
{
    return !is_accounted_for(object) && visit_loaded_objects(refers_to_tls_of, (void *)object);
}

static bool add_required_bytes(const struct loaded_object *object, void *bytes)
{
    struct library_info info;
    if (!needs_reserve(object) || !read_library_info(object->path, &info))
        return false;
    /* No tunable raises the alignment of static TLS. */
    if (info.tls_alignment > MAX_ALIGNMENT)
        execute_without_auditing();
    *(uint64_t *)bytes += info.tls_size + info.tls_alignment;
    return false;
}

/* TLS that is not static is allocated with malloc on first use, which would recurse. */
static bool is_allocator_with_dynamic_tls(const struct loaded_object *library)
{
    struct library_info info;
    return !is_accounted_for(library) && object_find_symbol(library, "malloc") &&
           !needs_reserve(library) && read_library_info(library->path, &info) && info.tls_size > 0;
}

void static_tls_reserve(const struct loaded_object *library)
{
    uint64_t required_bytes = 0;
    if (is_allocator_with_dynamic_tls(library))
        execute_without_auditing();
    if (uses_initial_exec(library) || needs_reserve(library))
        visit_loaded_objects(add_required_bytes, &required_bytes);
    if (required_bytes > reserved_bytes)
        execute_with_reserve(required_bytes);
}
