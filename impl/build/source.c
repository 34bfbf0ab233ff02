/* Generates the compiler's input from the user's sources. */
#include "build/job.h"

#include "base/common.h"
#include "base/text.h"
#include "jit/lines.h"

#include <unistd.h>

static void write_line_directive(FILE *stream, const char *name, int line)
{
    fprintf(stream, "\n#line %d \"", line);
    for (; *name; ++name)
        if (*name == '\n' || *name == '\r')
            fputc(' ', stream);
        else
            fprintf(stream, *name == '"' || *name == '\\' ? "\\%c" : "%c", *name);
    fputs("\"\n", stream);
}

static const char *skip_line(const char *cursor)
{
    cursor += strcspn(cursor, "\n");
    return cursor + (*cursor == '\n');
}

/* `name` is terminated by a double quote or a newline. */
static bool locate_header(const char *directory, size_t length, const char *name, char *path)
{
    return snprintf(path, PATH_MAX, "%.*s/%.*s", (int)length, directory, (int)strcspn(name, "\"\n"),
                    name) < PATH_MAX &&
           access(path, F_OK) == 0;
}

static bool find_header(const struct strings *directories, const char *name, char *path)
{
    FOR_EACH_STRING (directory, directories)
        if (locate_header(directory, strlen(directory), name, path))
            return true;
    return false;
}

/* All sources share one include path, so a header in one source's directory can shadow a header of
 * another source. Returns whether `name` is shadowed, and then writes the intended header's path to
 * `intended_path`. */
static bool is_header_shadowed(const struct job *job, const struct input *input, const char *name,
                               char *intended_path)
{
    char found[PATH_MAX];
    return input->path && *name != '/' && find_header(&job->source_directories, name, found) &&
           (locate_header(input->path, get_directory_length(input->path), name, intended_path) ||
            find_header(&job->build->options[REBLAS_INCLUDE_FOLDER], name, intended_path)) &&
           strcmp(found, intended_path) != 0;
}

static cublasStatus_t write_lines(FILE *stream, const struct job *job, const struct input *input,
                                  const char *line, const char *end)
{
    for (const char *next; line < end; line = next) {
        const char *name = match_directive(line, "include");
        char path[PATH_MAX];
        next = skip_line(line) < end ? skip_line(line) : end;
        if (name && *name == '"' && is_header_shadowed(job, input, name + 1, path)) {
            const bool has_quote = strchr(path, '"');
            if (strchr(path, '\n') || (has_quote && strchr(path, '>')))
                return FAIL(CUBLAS_STATUS_INVALID_VALUE,
                            "a header of another source shadows %s, whose path cannot be quoted in "
                            "an #include",
                            path);
            fprintf(stream, has_quote ? "#include <%s>" : "#include \"%s\"", path);
            line = name + 1 + strcspn(name + 1, "\"\n");
            line += *line == '"';
        }
        fwrite(line, 1, next - line, stream);
    }
    return CUBLAS_STATUS_SUCCESS;
}

static int count_newlines(const char *from, const char *to)
{
    int count = 0;
    for (; from < to; ++from)
        count += *from == '\n';
    return count;
}

/* Headers may contain templates, so an #include that precedes all code keeps C++ linkage. Code in
 * another branch of an #if does not count. The inserted lines may be skipped with their branch, so
 * a #line directive restores the numbering where the branch ends. */
static cublasStatus_t write_in_extern_c(FILE *stream, const struct job *job,
                                        const struct input *input)
{
    enum { NO_CODE = INT_MAX };
    int depth = 0, code_depth = NO_CODE, line_number = 1;
    for (const char *cursor = input->text, *next; *cursor; cursor = next) {
        const char *line = skip_blanks_and_comments(cursor);
        next = skip_logical_line(line);
        const bool is_header = code_depth == NO_CODE && match_directive(line, "include");
        const bool is_else = match_directive(line, "el"), is_endif = match_directive(line, "endif");
        if (is_header) {
            fputs("extern \"C++\" {", stream);
            write_line_directive(stream, input->name, line_number);
        }
        fwrite(cursor, 1, line - cursor, stream);
        TRY(write_lines(stream, job, input, line, next));
        line_number += count_newlines(cursor, next);
        fputs(is_header ? "\n}" : "", stream);
        if (is_header || ((is_else || is_endif) && depth <= code_depth))
            write_line_directive(stream, input->name, line_number);
        depth += !!match_directive(line, "if") - is_endif;
        if (is_else && code_depth >= depth)
            code_depth = NO_CODE;
        else if (code_depth != NO_CODE || *line != '#')
            code_depth = (int)min_i64(code_depth, depth);
    }
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t write_input(FILE *stream, const struct job *job, const struct input *input)
{
    const bool is_wrapped = job->build->flags[REBLAS_EXTERN_C] && input->kind == INPUT_CUDA;
    fputs(is_wrapped ? "extern \"C\" {" : "", stream);
    write_line_directive(stream, input->name, 1);
    TRY(is_wrapped ? write_in_extern_c(stream, job, input)
                   : write_lines(stream, job, input, input->text, strchr(input->text, '\0')));
    fputs(is_wrapped ? "\n\n}\n" : "\n\n", stream);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t job_generate_source(const struct job *job, const struct input *input,
                                   struct blob *source)
{
    FILE *stream = open_text_stream(&source->data, &source->size);
    if (!stream)
        return FAIL_NO_HOST_MEMORY();
    cublasStatus_t status = CUBLAS_STATUS_SUCCESS;
    for (const struct input *current = job->build->inputs; current && !status;
         current = current->next)
        if (!input || current == input)
            status = write_input(stream, job, current);
    TRY(close_text_stream(stream));
    return status;
}
