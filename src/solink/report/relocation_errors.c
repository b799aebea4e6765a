#include "report/relocation_errors.h"

#include "report/fault.h"
#include "resolve/bindings.h"

#include <inttypes.h>

// "file.o:(.text+0x3): relocation R_X86_64_32 against `name'"
static const char *describe(const Link *link, const InputSection *section, const ElfRela *relocation) {
    uint32_t id = link->bindings->of[section->object].ids[relocation->symbol];
    return arena_format("%s: relocation %s against `%s'", section_location(link, section, relocation->offset),
                        relocation_name(link->target, relocation->type), shown_symbol(link, id));
}

void report_not_pic(const Link *link, const InputSection *section, const ElfRela *relocation, uint32_t id) {
    // One message for each object: they all have the same cure.
    static _Thread_local const Unit *last_reported;
    const Unit *unit = object_unit(link->resolution, section->object);
    if (last_reported == unit)
        return;
    last_reported = unit;

    OutputKind kind = link->options->kind;
    const char *output = kind == OUTPUT_SHARED ? "a shared library"
                         : kind == OUTPUT_PIE  ? "a PIE"
                                               : "a program without copy relocations";
    if (link->bindings->reach[id] == REACH_ABSOLUTE)
        diag_error("%s cannot be used in %s, because the symbol is absolute", describe(link, section, relocation),
                   output);
    else
        diag_error("%s cannot be used in %s" DIAG_FIX "recompile %s with %s", describe(link, section, relocation),
                   output, unit_name(unit),
                   kind == OUTPUT_PIE && !is_import(link->bindings->reach[id]) ? "-fPIE or -fPIC" : "-fPIC");
}

void report_text_relocation(const Link *link, const InputSection *section, const ElfRela *relocation) {
    const char *text =
        arena_format("%s is in a read-only section, so the output needs DT_TEXTREL" DIAG_FIX "recompile %s with -fPIC",
                     describe(link, section, relocation), unit_name(object_unit(link->resolution, section->object)));
    Toggle allowed = link->options->dynamic.text_relocations, warned = link->options->report.warn_text_relocations;
    if (allowed == OFF)
        diag_error("%s", text);
    else if (warned == ON || (warned == UNSET && allowed == UNSET))
        diag_warning("%s", text);
}

void report_unsupported(const Link *link, const InputSection *section, const ElfRela *relocation) {
    diag_error("%s is not supported", describe(link, section, relocation));
}

void report_bad_use(const Link *link, const InputSection *section, const ElfRela *relocation, uint32_t id) {
    Use use = relocation_type(link->target, relocation->type)->use;
    const char *what = describe(link, section, relocation);
    if (use == USE_UNKNOWN)
        report_unsupported(link, section, relocation);
    else if (link->bindings->reach[id] != REACH_DISCARDED)
        diag_error("%s treats it as %s, but it is defined as %s", what,
                   use >= USE_TLS_GENERAL ? "thread-local (TLS)" : "ordinary",
                   use >= USE_TLS_GENERAL ? "ordinary" : "thread-local (TLS)");
    else if (section->output != OUT_EXCEPT_TABLE && section->kind != SECTION_FRAMES) // these may describe dead code
        diag_error("%s refers to a discarded section", what);
}

void report_corrupt_relocation(const Link *link, const InputSection *section, const ElfRela *relocation) {
    diag_error("%s: corrupt relocation: its symbol or offset does not exist",
               section_location(link, section, relocation->offset));
}

void report_out_of_range(const Link *link, const InputSection *section, const ElfRela *relocation, int64_t value,
                         int64_t lowest, int64_t highest) {
    report_fault(link, arena_format("%s is out of range: %" PRId64 " is not in [%" PRId64 ", %" PRId64 "]",
                                    describe(link, section, relocation), value, lowest, highest));
}

void report_misaligned(const Link *link, const InputSection *section, const ElfRela *relocation, uint64_t value,
                       unsigned alignment) {
    diag_error("%s needs a multiple of %u, but the value is 0x%" PRIx64, describe(link, section, relocation), alignment,
               value);
}

void report_unexpected_code(const Link *link, const InputSection *section, const ElfRela *relocation) {
    diag_error("%s is not on the instructions that the ABI prescribes", describe(link, section, relocation));
}
