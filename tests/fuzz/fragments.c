/* Fuzzes the detection of fragment formats and the parser of PTX prototypes. */
#include "parsers.h"

#include "jit/fragment.h"
#include "jit/prototype.h"

#include <stdio.h>

#define FATBIN "\x50\xed\x55\xba"
#define LTO_IR "\xed\x43\x4e\x7f"

static void check_format(const struct fragment *fragment, const char *bytes, size_t size)
{
    const struct blob *code = &fragment->code;
    ASSERT_PROPERTY((fragment->format == FORMAT_FATBIN) == starts_with(bytes, FATBIN));
    ASSERT_PROPERTY((fragment->format == FORMAT_LTO_IR) == starts_with(bytes, LTO_IR));
    if (fragment->format == FORMAT_FATBIN || fragment->format == FORMAT_LTO_IR) {
        ASSERT_PROPERTY(code->size == size && memcmp(code->data, bytes, size) == 0);
        return;
    }
    const char *text = fragment->source ? fragment->source : code->data;
    ASSERT_PROPERTY(strcmp(text, skip_byte_order_mark(bytes)) == 0);
    ASSERT_PROPERTY(fragment->source || code->size == strlen(text) + 1);
    ASSERT_PROPERTY((fragment->format == FORMAT_PTX) ==
                    MATCHES(text, "^([ \t\r\n]|//[^\n]*\n|/[*]([^*]|[*]+[^*/])*[*]+/)*[.]version"));
    for (size_t offset = strlen(bytes); offset < size; ++offset)
        ASSERT_PROPERTY(!bytes[offset]);
}

static bool check_fragment(const char *bytes, size_t size)
{
    struct fragment *fragment = NULL;
    if (fragment_create("input", bytes, size, &fragment) != CUBLAS_STATUS_SUCCESS) {
        ASSERT_PROPERTY(!fragment && starts_with(get_last_error(), "input "));
        ASSERT_PROPERTY(starts_with(bytes, FATBIN) || starts_with(bytes, LTO_IR) ||
                        starts_with(bytes, "\177ELF") || strlen(bytes) < size);
        return false;
    }
    check_format(fragment, bytes, size);
    if (fragment->format == FORMAT_FATBIN) {
        uint16_t header_bytes;
        uint64_t body_bytes;
        ASSERT_PROPERTY(size >= 16);
        memcpy(&header_bytes, bytes + 6, sizeof header_bytes);
        memcpy(&body_bytes, bytes + 8, sizeof body_bytes);
        ASSERT_PROPERTY((unsigned __int128)header_bytes + body_bytes <= size);
    }
    fragment_release(fragment);
    return true;
}

/* Creates a fatbin with one entry, which holds options followed by PTX. */
static struct blob create_fatbin(void)
{
    static const struct {
        uint32_t header[4], entry[20];
        char code[24];
    } file = {
        {0xba55ed50, 0x100001, 104}, {0x1010001, 80, 24, [5] = 64, [16] = 72, 8}, ".version 7"};
    return copy_bytes(&file, sizeof file);
}

static struct blob create_ptx_header(void)
{
    return copy_text(BYTE_ORDER_MARK "/* a */ // b\r\n.version 7");
}

const struct parser fatbin_parser = {"fatbin", create_fatbin, DICTIONARY(LTO_IR, "\1\1", "\x40"),
                                     check_fragment};
const struct parser fragment_parser = {
    "fragment", create_ptx_header,
    DICTIONARY(FATBIN, LTO_IR, "\177ELF", BYTE_ORDER_MARK, "/*", "*/", "//", ".version"),
    check_fragment};

static bool matches_prototype(const char *ptx, struct prototype_sizes widths)
{
    const struct link_input link_input = {"input", FORMAT_PTX, {(char *)ptx, strlen(ptx) + 1}};
    return !check_prototypes(&link_input, &(struct prototype){"f", "f", widths}, 1, 0);
}

/* Parses the widths from an error message such as "input has 8 (4, 16)". */
static struct prototype_sizes parse_widths_from_message(void)
{
    char *cursor = strstr(get_last_error(), "input has ");
    ASSERT_PROPERTY(cursor);
    struct prototype_sizes widths = {.result =
                                         (int)strtol(cursor + strlen("input has "), &cursor, 10)};
    while (*(cursor += strspn(cursor, " (,")) != ')') {
        ASSERT_PROPERTY(widths.count < MAX_PARAMETERS);
        widths.parameters[widths.count++] = (int)strtol(cursor, &cursor, 10);
    }
    return widths;
}

/* A PTX function must match the widths that its mismatch error reports, with or without `prefix`.
 */
static bool check_ptx(const char *bytes, size_t size)
{
    static const char *const prefix = ".file 1 \"/a/*b//c .func f() {\"\n/* .func f() { */\n"
                                      ".func f() /* { */;\n.func ff() { ret; }\n";
    const struct prototype_sizes impossible = {.result = -1};
    char *prefixed;
    ASSERT_PROPERTY(asprintf(&prefixed, "%s%.*s", prefix, (int)size, bytes) > 0);
    const bool is_defined = !matches_prototype(bytes, impossible);
    if (is_defined) {
        const struct prototype_sizes widths = parse_widths_from_message();
        ASSERT_PROPERTY(matches_prototype(bytes, widths) && matches_prototype(prefixed, widths));
    }
    ASSERT_PROPERTY(matches_prototype(prefixed, impossible) == !is_defined);
    free(prefixed);
    return is_defined;
}

static struct blob create_ptx_function(void)
{
    static const char text[] =
        ".version 7.0\n.visible .func (.param .b64 y) f(.param .b32 a, // b\n"
        ".param .align 8 .b8 c[16]) /* ; */ { ret; }";
    ASSERT_PROPERTY(matches_prototype(text, (struct prototype_sizes){8, 2, {4, 16}}) &&
                    !matches_prototype(text, (struct prototype_sizes){8, 2, {4, 8}}));
    return copy_text(text);
}

const struct parser ptx_parser = {"ptx", create_ptx_function,
                                  DICTIONARY(" .func ", " f", "(", ")", "[",
                                             "[99999999999999999999]", "[-1]", ",",
                                             ".b8 a,.b8 a,.b8 a,.b8 a,.b8 a,.b8 a,.b8 a,.b8 a,",
                                             ".u99999999999999999999", ";", "{", "/*", "//", "\""),
                                  check_ptx};
