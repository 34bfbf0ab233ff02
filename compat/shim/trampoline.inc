/* Defines a function that jumps, with every argument unchanged, to the result of
 * resolver(r11, frame, r10). r11 is the call's slot, and trampoline.h describes the frame. Only
 * the first `float_count` floating-point registers are preserved. */
    .macro define_trampoline name, resolver, float_count=8
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    endbr64
    .irp register, rax, r9, r8, rcx, rdx, rsi, rdi
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
    sub $128, %rsp
    .cfi_adjust_cfa_offset 128
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    .if \n < \float_count
    movups %xmm\n, 16 * \n(%rsp)
    .endif
    .endr

    mov %r11, %rdi
    mov %rsp, %rsi
    mov %r10, %rdx
    call \resolver
    mov %rax, %r11

    .irp n, 0, 1, 2, 3, 4, 5, 6, 7
    .if \n < \float_count
    movups 16 * \n(%rsp), %xmm\n
    .endif
    .endr
    add $128, %rsp
    .cfi_adjust_cfa_offset -128
    .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
    jmp *%r11
    .cfi_endproc
    .size \name, . - \name
    .endm

    .section .note.GNU-stack, "", @progbits
    .text
