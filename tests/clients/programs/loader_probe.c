/* loader_probe [COMMAND ARGUMENT]...: makes requests to the loader, and prints the results.
 *
 *   open, global, noload LIBRARY   dlopen with RTLD_LOCAL, RTLD_GLOBAL or RTLD_NOLOAD
 *   call, default FUNCTION         calls FUNCTION from the last library opened or RTLD_DEFAULT
 *   mapped TEXT                    lists the mapped files whose paths contain TEXT
 */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

static void call_function(void *library, const char *name)
{
    /* The second argument is the descriptor of cublasLtMatmul, which a null makes invalid. */
    int (*function)(void *, void *) = dlsym(library, name);
    void *handle = NULL;
    if (function)
        printf("%s = %d\n", name, function(&handle, NULL));
    else
        printf("%s is undefined\n", name);
}

static void list_mapped_files(const char *text)
{
    char line[2 * PATH_MAX];
    FILE *maps = fopen("/proc/self/maps", "r");
    while (maps && fgets(line, sizeof line, maps))
        if (strstr(line, " r-xp ") && strchr(line, '/') && strstr(strchr(line, '/'), text))
            printf("mapped %s", strchr(line, '/'));
    if (maps)
        fclose(maps);
}

int main(int count, char **arguments)
{
    void *library = NULL;
    for (int i = 1; i + 1 < count; i += 2) {
        const char *command = arguments[i], *argument = arguments[i + 1];
        const int mode = strcmp(command, "global") == 0   ? RTLD_GLOBAL
                         : strcmp(command, "noload") == 0 ? RTLD_NOLOAD
                                                          : RTLD_LOCAL;
        if (strcmp(command, "call") == 0 || strcmp(command, "default") == 0)
            call_function(*command == 'c' ? library : RTLD_DEFAULT, argument);
        else if (strcmp(command, "mapped") == 0)
            list_mapped_files(argument);
        else if (!(library = dlopen(argument, RTLD_NOW | mode)))
            printf("%s is not loaded\n", argument);
    }
    return 0;
}
