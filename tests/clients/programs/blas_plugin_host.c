/* blas_plugin_host keep|close|tail PLUGIN...: opens each plugin with RTLD_LOCAL and calls its gemm.
 * An argument global:LIBRARY, lazy:PLUGIN or now:PLUGIN only opens that file, in that mode. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

typedef const void *input;

int main(int count, char **arguments)
{
    for (int i = 2; i < count; ++i) {
        const char *colon = strchr(arguments[i], ':');
        const int mode = *arguments[i] == 'g'   ? RTLD_NOW | RTLD_GLOBAL
                         : *arguments[i] == 'l' ? RTLD_LAZY
                                                : RTLD_NOW;
        void *plugin =
            colon ? dlopen(colon + 1, mode) : dlopen(arguments[i], RTLD_NOW | RTLD_LOCAL);
        if (!plugin)
            return puts(dlerror());
        if (colon)
            continue;
        double c = 0;
        if (strcmp(arguments[1], "tail") == 0) {
            const long size = 1;
            ((void (*)(input, input, input, input, input, input, input, input, input, input, input,
                       double *, input))dlsym(plugin, "forward_gemm"))(
                "n", "n", &size, &size, &size, &(double){1}, &(double){2}, &size, &(double){3},
                &size, &(double){0}, &c, &size);
        } else {
            c = ((double (*)(void))dlsym(plugin, "run_gemm"))();
        }
        printf("= %g\n", c);
        if (strcmp(arguments[1], "close") == 0 &&
            (dlclose(plugin) || dlopen(arguments[i], RTLD_NOW | RTLD_NOLOAD)))
            return puts("the plugin was not unloaded");
    }
    return 0;
}
