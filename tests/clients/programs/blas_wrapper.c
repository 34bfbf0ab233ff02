/* An interposer like a profiler's, which forwards each dgemm_ call through RTLD_NEXT. */
#include <dlfcn.h>
#include <stdio.h>

#define POINTERS(P) P a, P b, P c, P d, P e, P f, P g, P h, P i, P j, P k, P l, P m

void dgemm_(POINTERS(void *))
{
    ((void (*)(POINTERS(void *)))dlsym(RTLD_NEXT, "dgemm_"))(POINTERS());
    puts("wrapped");
}
