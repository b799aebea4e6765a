#include "arch/target.h"

extern const Target x86_64_target, aarch64_target, riscv64_target;

static const Target *const targets[] = {&x86_64_target, &aarch64_target, &riscv64_target};

const Target *target_for_emulation(const char *emulation) {
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        for (size_t j = 0; j < COUNT_OF(targets[i]->emulations); j++)
            if (targets[i]->emulations[j] && text_equal(targets[i]->emulations[j], emulation))
                return targets[i];
    return NULL;
}

const Target *target_for_machine(unsigned machine) {
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (targets[i]->machine == machine)
            return targets[i];
    return NULL;
}

const Target *target_native(void) {
    extern const ElfHeader own_header __asm__("__ehdr_start");
    const Target *target = target_for_machine(own_header.machine);
    return target ? target : targets[0];
}

const Target *target_for_program(const char *name) {
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (starts_with(name, targets[i]->triplet))
            return targets[i];
    return target_native();
}

const char *machine_name(const ElfHeader *header) {
    static const struct {
        uint16_t machine;
        char name[10];
    } names[] = {{EM_386, "i386"},        {EM_X86_64, "x86-64"}, {EM_ARM, "Arm"},
                 {EM_AARCH64, "AArch64"}, {EM_RISCV, "RISC-V"},  {EM_PPC, "PowerPC"},
                 {EM_PPC64, "PowerPC"},   {EM_S390, "s390"},     {EM_MIPS, "MIPS"}};
    const char *name = arena_format("machine %u", header->machine);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i].machine == header->machine)
            name = names[i].name;
    return arena_format("%s%s%s", header->ident[EI_CLASS] == ELFCLASS32 ? "32-bit " : "",
                        header->ident[EI_DATA] == ELFDATA2MSB ? "big-endian " : "", name);
}

const char *relocation_name(const Target *target, uint32_t type) {
    const char *name = relocation_type(target, type)->name;
    return *name ? name : arena_format("type %u", type);
}
