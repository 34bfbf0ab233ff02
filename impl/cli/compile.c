#include "cli/compile.h"

#include "base/common.h"
#include "base/files.h"
#include "cli/common.h"

#include <reblas.h>

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
    "usage: reblas compile [OPTION...] FILE...\n"
    "\n"
    "Builds CUDA, C and object files, or CUDA from standard input for -, and prints\n"
    "the absolute path of the output file.\n"
    "\n"
    "  -k, --kind KIND        ltoir (the default), ptx or cubin, with NVRTC alone;\n"
    "                         fatbin, object, library or executable, with nvcc\n"
    "  -o, --output PATH      or separately: --name NAME, --target-folder DIRECTORY\n"
    "  -a, --arch NUMBER      such as 90; may be repeated; by default the local GPU\n"
    "  -D NAME[=VALUE], -I DIRECTORY, -L DIRECTORY, -l LIBRARY\n"
    "      --compiler-option OPTION, --host-option OPTION, --linker-option OPTION\n"
    "      --system-include DIRECTORY, --system-library LIBRARY, --default-option OPTION\n"
    "                         each list replaces a default one; '' leaves it empty\n"
    "      --toolkit DIRECTORY, --host-compiler PATH, --working-folder DIRECTORY\n"
    "      --keep             keep the intermediate files\n"
    "      --extern-c         wrap CUDA sources in extern \"C\"\n"
    "  -n, --dry-run          print the commands, and build nothing\n"
    "  -v, --verbose          print the commands\n";

enum { FIRST_OPTION = 256, FIRST_FLAG = 512 };

#define SHORT_OPTIONS "k:o:a:D:I:L:l:nvh"
#define OPTION_WITH_VALUE(name, option)                                                            \
    {                                                                                              \
        name, required_argument, NULL, FIRST_OPTION + (option)                                     \
    }

static const struct option options[] = {
    {"kind", required_argument, NULL, 'k'},
    {"output", required_argument, NULL, 'o'},
    {"dry-run", no_argument, NULL, 'n'},
    {"verbose", no_argument, NULL, 'v'},
    {"help", no_argument, NULL, 'h'},
    {"keep", no_argument, NULL, FIRST_FLAG + REBLAS_KEEP_INTERMEDIATES},
    {"extern-c", no_argument, NULL, FIRST_FLAG + REBLAS_EXTERN_C},
    OPTION_WITH_VALUE("arch", REBLAS_ARCHITECTURE),
    OPTION_WITH_VALUE("compiler-option", REBLAS_COMPILER_OPTION),
    OPTION_WITH_VALUE("host-option", REBLAS_HOST_OPTION),
    OPTION_WITH_VALUE("linker-option", REBLAS_LINKER_OPTION),
    OPTION_WITH_VALUE("system-include", REBLAS_SYSTEM_INCLUDE_FOLDER),
    OPTION_WITH_VALUE("system-library", REBLAS_SYSTEM_LIBRARY),
    OPTION_WITH_VALUE("default-option", REBLAS_DEFAULT_OPTION),
    OPTION_WITH_VALUE("name", REBLAS_OUTPUT_NAME),
    OPTION_WITH_VALUE("toolkit", REBLAS_TOOLKIT),
    OPTION_WITH_VALUE("host-compiler", REBLAS_HOST_COMPILER),
    OPTION_WITH_VALUE("target-folder", REBLAS_TARGET_FOLDER),
    OPTION_WITH_VALUE("working-folder", REBLAS_WORKING_FOLDER),
    {0}};

static void print_command(const char *text, void *is_verbose)
{
    if (*(bool *)is_verbose)
        fprintf(stderr, "%s\n", text);
}

static void print_output(const char *text, void *unused)
{
    (void)unused;
    fputs(text, stderr);
}

static reblas_status set_output(reblas_build build, char *path)
{
    char *slash = strrchr(path, '/');
    const bool is_directory_only = slash && !slash[1];
    const reblas_status status =
        is_directory_only ? REBLAS_SUCCESS
                          : reblas_build_set(build, REBLAS_OUTPUT_NAME, slash ? slash + 1 : path);
    if (status != REBLAS_SUCCESS || !slash)
        return status;
    slash[1] = '\0';
    return reblas_build_set(build, REBLAS_TARGET_FOLDER, path);
}

static reblas_status apply_option(reblas_build build, int option, bool *is_verbose)
{
    /* A short option's index in `letters` is its reblas_build_option. */
    static const char letters[] = "aDILl";
    *is_verbose |= option == 'v' || option == 'n';
    if (option >= FIRST_FLAG || option == 'n')
        return reblas_build_set_flag(build, option == 'n' ? REBLAS_DRY_RUN : option - FIRST_FLAG,
                                     1);
    if (option >= FIRST_OPTION || strchr(letters, option))
        return reblas_build_set(build,
                                option >= FIRST_OPTION ? option - FIRST_OPTION
                                                       : (int)(strchr(letters, option) - letters),
                                optarg);
    return option == 'o' ? set_output(build, optarg) : REBLAS_SUCCESS;
}

/* Reads one byte more than the limit, so that the build rejects an oversized source. */
static reblas_status add_standard_input(reblas_build build)
{
    static char source[MAX_SOURCE_BYTES + 2];
    const size_t size = fread(source, 1, sizeof source - 1, stdin);
    source[size] = '\0';
    if (ferror(stdin))
        return reblas_fail(REBLAS_INVALID_VALUE, "cannot read standard input");
    if (strlen(source) < size)
        return reblas_fail(REBLAS_INVALID_VALUE,
                           "standard input is not source; text must be UTF-8, not UTF-16");
    return reblas_build_add_source(build, "stdin.cu", source);
}

static int run_build(reblas_build build, int count, char **arguments)
{
    bool is_verbose = false;
    const char *path = "", *log = "";
    reblas_status status =
        reblas_build_set_listeners(build, print_command, print_output, &is_verbose);
    optind = 0;
    for (int option;
         !status && (option = getopt_long(count, arguments, SHORT_OPTIONS, options, NULL)) != -1;)
        status = apply_option(build, option, &is_verbose);
    for (int i = optind; !status && i < count; ++i)
        status = argument_equals(arguments[i], "-") ? add_standard_input(build)
                                                    : reblas_build_add_file(build, arguments[i]);
    if (!status && reblas_build_run(build, &path) == REBLAS_SUCCESS)
        return puts(path) < 0;
    /* The error message ends with the compiler's log, which is already printed. */
    reblas_build_log(build, &log);
    const char *message = reblas_message();
    char start[40];
    snprintf(start, sizeof start, ": %s", log);
    const char *repeated = *log ? strstr(message, start) : NULL;
    fprintf(stderr, "reblas: %.*s\n",
            (int)(repeated ? (size_t)(repeated - message) : strlen(message)), message);
    return EXIT_FAILURE;
}

int execute_compile_command(int count, char **arguments)
{
    static const char *const kinds[] = {"ltoir",  "ptx",     "cubin",     "fatbin",
                                        "object", "library", "executable"};
    reblas_output kind = REBLAS_LTO_IR;
    bool is_invalid = false;
    for (int option;
         (option = getopt_long(count, arguments, SHORT_OPTIONS, options, NULL)) != -1;) {
        if (option == 'h')
            return fputs(usage, stdout) < 0;
        if (option == 'k')
            for (kind = 0; kind < COUNT_OF(kinds) && !argument_equals(optarg, kinds[kind]);)
                ++kind;
        is_invalid |= option == '?' || kind == COUNT_OF(kinds);
    }
    reblas_build build;
    if (is_invalid || optind == count || reblas_build_create(&build, kind) != REBLAS_SUCCESS) {
        fputs(usage, stderr);
        return EXIT_USAGE;
    }
    const int status = run_build(build, count, arguments);
    reblas_build_destroy(build);
    return status;
}
