// The messages for relocations that cannot be applied. Any thread may call these. `id` is the relocation's symbol.
#pragma once

#include "scan/sections.h"

void report_not_pic(const Link *link, const InputSection *section, const ElfRela *relocation, uint32_t id) COLD;
void report_text_relocation(const Link *link, const InputSection *section, const ElfRela *relocation) COLD;

void report_unsupported(const Link *link, const InputSection *section, const ElfRela *relocation) COLD;

// An unknown type, a discarded symbol, or a mix of thread-local and ordinary.
void report_bad_use(const Link *link, const InputSection *section, const ElfRela *relocation, uint32_t id) COLD;

// A symbol or an offset that does not exist.
void report_corrupt_relocation(const Link *link, const InputSection *section, const ElfRela *relocation) COLD;

void report_out_of_range(const Link *link, const InputSection *section, const ElfRela *relocation, int64_t value,
                         int64_t lowest, int64_t highest) COLD;

// The instructions around it are not those that the psABI prescribes.
void report_unexpected_code(const Link *link, const InputSection *section, const ElfRela *relocation) COLD;
void report_misaligned(const Link *link, const InputSection *section, const ElfRela *relocation, uint64_t value,
                       unsigned alignment) COLD;
