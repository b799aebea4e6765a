// Branches that need thunks once .far is placed far away, both errata, and relocations that compilers rarely emit.
    .globl _start, distant
    .balign 4096
_start:
    bl distant
    b nearby + 4
    b.eq _start
    tbz x0, 1, _start
    adr x0, _start
    ldr x0, _start
    movz x0, :abs_g1:value
    movk x0, :abs_g0_nc:value
    movz x0, :tprel_g1:counter
    adrp x0, :gottprel:counter
    ldr x0, [x0, :gottprel_lo12:counter]
    ldr x1, [x2]
    madd x0, x3, x4, x5
    .org 4088
    adrp x0, value
    ldr x1, [x2]
    ldr x0, [x0, :lo12:value]
    .word 0

    .section .far, "ax"
    .type distant, %function
distant:
    bl _start
nearby:
    bl function
    ret

    .data
    .balign 8
value:
    .quad distant
    .word distant - .

    .section .tbss, "awT", %nobits
counter:
    .zero 8
