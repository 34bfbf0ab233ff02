/* When preloaded, this mock makes the launcher use LD_PRELOAD, as on a glibc where audit
 * modules are slow. */
const char *gnu_get_libc_version(void) { return "2.31"; }
