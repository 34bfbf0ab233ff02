/* Defines an exported function that jumps through the slot at byte `offset` of the core's table,
 * with the slot's address in r11. The arguments are unchanged, so no prototype is needed. */
    .macro define_export name, offset
    .globl \name
    .type \name, @function
\name:
    endbr64
    mov reblas_exports@GOTPCREL(%rip), %r11
    add $\offset, %r11
    .ifdef .Lshim
    cmpb $0, .Lshim(%rip)
    je .Lselect_provider
    .endif
    jmp *(%r11)
    .size \name, . - \name
    .endm

/* As define_export, but only for references to `name` that require the version `node`. */
    .macro define_interposed_export name, node, offset
    define_export interposed_\name, \offset
    .symver interposed_\name, \name@\node
    .endm

/* Defines the struct shim_state of fallback.h. Exports defined after this macro check its
 * `uses_jump_table` before they jump. */
    .macro define_shim_state soname
    .data
    .balign 8
.Lshim:
    .quad 0, 0, 0
    .asciz "\soname"
    .text
.Lselect_provider:
    lea .Lshim(%rip), %r10
    jmp *reblas_fallback_trampoline@GOTPCREL(%rip)
    .endm

/* Makes the linker export `symbol` if a program that is linked to the shim defines it. */
    .macro add_weak_reference symbol
    .weak \symbol
    .data
    .quad \symbol
    .endm

    .section .note.GNU-stack, "", @progbits
    .text
