/* A library without dependencies or headers, which is built for 64 and for 32 bits. The launcher
 * preloads it first, and a 32-bit process gets it in place of each library of reblas. */

/* With an audit module, glibc fails an assertion if only the executable has TLS, as when libc.so.6
 * is run to print its version. */
_Thread_local char reblas_stub_tls;

/* Makes the loader ignore the stub if it is loaded as an audit module. */
unsigned la_version(void) { return 0; }

/* AddressSanitizer exits if any library is loaded before its runtime. That check is unnecessary:
 * no reblas library defines an allocation function, and their dlclose calls the next definition. */
const char *__asan_default_options(void) { return "verify_asan_link_order=0"; }
