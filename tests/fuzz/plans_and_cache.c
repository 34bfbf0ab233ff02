/* Fuzzes the files that reblas writes and later reads: plans and cache entries. */
#include "parsers.h"

#include "fragment_formats.h"

#include "base/files.h"
#include "commands.h"
#include "jit/cache.h"
#include "program/build.h"
#include "program/plan_load.h"
#include "program/plan_save.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static struct blob read_whole_file(const char *path)
{
    struct blob file;
    ASSERT_PROPERTY(!file_read(path, MAX_PLAN_BYTES, &file.data, &file.size));
    return file;
}

/* Unlinks the file first, because some file systems flush a file that is overwritten. */
static void replace_file(const char *name, const char *bytes, size_t size)
{
    unlink(get_scratch_path(name));
    write_scratch_file(name, bytes, size);
}

/* Loads the plan in `bytes` and returns it as reblas saves it, or an empty blob if loading
 * fails. */
static struct blob load_and_save_plan(const char *bytes, size_t size)
{
    struct program *loop = NULL;
    replace_file("plan", bytes, size);
    set_last_error("%s", "");
    if (plan_load(get_scratch_path("plan"), &loop) != CUBLAS_STATUS_SUCCESS) {
        ASSERT_PROPERTY(!loop && MATCHES(get_last_error(), "^cannot load .*/plan: ."));
        return (struct blob){0};
    }
    unlink(get_scratch_path("plan"));
    ASSERT_PROPERTY(!plan_save(loop, get_scratch_path("plan")));
    program_destroy(loop);
    return read_whole_file(get_scratch_path("plan"));
}

static bool check_plan(const char *bytes, size_t size)
{
    const struct blob saved = load_and_save_plan(bytes, size);
    if (!saved.data)
        return false;
    const struct blob resaved = load_and_save_plan(saved.data, saved.size);
    ASSERT_PROPERTY(resaved.data && strcmp(resaved.data, saved.data) == 0);
    free(saved.data);
    free(resaved.data);
    return true;
}

static struct blob read_stored_plan(void)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/tests/clients/plan-version-1.json", get_build_directory());
    return read_whole_file(path);
}

const struct parser plan_parser = {
    "plan", read_stored_plan,
    DICTIONARY("-", "0", "00", "9223372036854775807", "null", "[]", "{}", "\\u0000", "\\ufeff",
               "efbbbf", "{\"hex\": \"00\"}", "{\"kind\": \"index\"},", "\"expression\": \"i\",",
               "\"names\": \"\",", "\"extent\": -1,", "parameter", "in-out", ".version"),
    check_plan};

#define CODE "compiled machine code"
#define CACHE_ENTRY_PATH "cache/reblas-00000000000000020000000000000001"
static const cache_key key = {.low64 = 1, .high64 = 2};

static struct blob create_cache_entry(void)
{
    cache_write(key, &(struct blob){CODE, strlen(CODE)});
    return read_whole_file(get_scratch_path(CACHE_ENTRY_PATH));
}

static bool check_cache_entry(const char *bytes, size_t size)
{
    const size_t length = size > sizeof key ? size - sizeof key : 0;
    const cache_key checksum = extend_key(key, bytes, length);
    struct blob code = {0};
    replace_file(CACHE_ENTRY_PATH, bytes, size);
    const bool is_found = cache_read(key, &code);
    ASSERT_PROPERTY(is_found ==
                    (length > 0 && memcmp(bytes + length, &checksum, sizeof checksum) == 0));
    ASSERT_PROPERTY(!is_found || (code.size == length && memcmp(code.data, bytes, length) == 0));
    free(code.data);
    return is_found;
}

const struct parser cache_parser = {"cache", create_cache_entry, DICTIONARY(CODE, " "),
                                    check_cache_entry};
