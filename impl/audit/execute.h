/* Executes the process again, before any of its code has run. Both functions return on failure. */
#ifndef REBLAS_AUDIT_EXECUTE_H
#define REBLAS_AUDIT_EXECUTE_H

/* `new_entry`, which may be null, replaces the environment entries that start with `prefix`. */
void reexecute_process(const char *prefix, char *new_entry);

/* Removes LD_AUDIT, for a process that cannot run under an audit module. The shims remain on its
 * library path. */
void execute_without_auditing(void);

#endif
