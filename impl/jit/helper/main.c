/* reblas-jit OPERATION LIBRARY_PATH: reads one request from stdin, executes it with nvJitLink or
 * NVRTC, and writes the reply to stdout. jit/remote.h describes the protocol. */
#include "base/text.h"
#include "jit/helper/header_files.h"
#include "jit/isolated_link.h"
#include "jit/jit_libraries.h"
#include "jit/nvrtc_call.h"
#include "jit/remote.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* Corrupt code can make nvJitLink allocate without bound. */
static void limit_memory(size_t request_size)
{
    /* The sanitizers' shadow memory would count against the limit. */
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    const rlim_t base_bytes = 4UL << 30, bytes_per_input_byte = 512;
    const rlim_t bytes = base_bytes + bytes_per_input_byte * request_size;
    setrlimit(RLIMIT_DATA, &(struct rlimit){bytes, bytes});
#endif
    (void)request_size;
}

static cublasStatus_t read_request(struct blob *request)
{
    FILE *stream = open_text_stream(&request->data, &request->size);
    if (!stream)
        return FAIL_NO_HOST_MEMORY();
    char buffer[PAGE_BYTES];
    for (size_t count; (count = fread(buffer, 1, sizeof buffer, stdin)) > 0;)
        fwrite(buffer, 1, count, stream);
    return close_text_stream(stream);
}

static cublasStatus_t execute_request(const char *operation, const char *library_path,
                                      struct blob *code, char **log)
{
    struct blob request;
    TRY(read_request(&request));
    if (strcmp(operation, "link") == 0) {
        TRY(open_linker(library_path));
        limit_memory(request.size);
        return execute_link_request(request, code);
    }
    TRY(open_compiler(library_path));
    enable_header_normalization();
    return execute_compile_request(request, code, log);
}

int main(int count, char **arguments)
{
    if (count != 3) {
        fputs("reblas-jit is an internal helper of libreblas\n", stderr);
        return 2;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* Unlike RLIMIT_CORE, this also disables core dumps to a core_pattern handler. */
    prctl(PR_SET_DUMPABLE, 0);
    /* nvJitLink prints some diagnostics, which must not enter the reply. */
    FILE *reply = fdopen(dup(STDOUT_FILENO), "w");
    const int null_device = open("/dev/null", O_WRONLY);
    dup2(null_device, STDOUT_FILENO);
    dup2(null_device, STDERR_FILENO);
    if (!reply)
        return EXIT_FAILURE;
    struct blob code = {0};
    char *log = NULL;
    const cublasStatus_t status = execute_request(arguments[1], arguments[2], &code, &log);
    write_reply(reply, status, log, &code);
    /* _exit skips the libraries' destructors, which are slow. */
    _exit(fclose(reply) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}
