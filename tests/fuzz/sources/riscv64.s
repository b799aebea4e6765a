# Each sequence that can be relaxed, differences that span them, and attributes to merge.
    .attribute arch, "rv64i2p0_m2p0_a2p0_f2p0_d2p0_c2p0_zba1p0"
    .attribute stack_align, 16
    .attribute unaligned_access, 1
    .weak _start
_start:
    .cfi_startproc
    .option push
    .option norelax
    lla gp, __global_pointer$
    .option pop
    call last
    .cfi_def_cfa_offset 16
    tail last
    call function
    lui a0, %hi(value)
    lw a1, %lo(value)(a0)
    sw a1, %lo(value)(a0)
1:  auipc a0, %pcrel_hi(value)
    sw a1, %pcrel_lo(1b)(a0)
    lui a0, %tprel_hi(counter)
    add a0, a0, tp, %tprel_add(counter)
    lw a0, %tprel_lo(counter)(a0)
    la.tls.ie a0, counter
    beq a0, a1, last
    c.beqz a0, last
    .balign 16
last:
    j _start
    .cfi_endproc

    .section .sdata, "aw"
    .zero 256
value:
    .byte last - _start
    .half last - _start
    .word last - _start
    .quad last - _start
    .zero 256

    .section .tbss, "awT", @nobits
counter:
    .zero 8
