// The compiler's protections leave no mark but the calls that they add, so they show only where they were needed.
#include "report/inspect/findings.h"

#include "synthetic/properties.h"

static const struct {
    uint16_t machine;
    uint32_t property, bit;
    char key[13], title[25];
} features[] = {
    {EM_X86_64, GNU_PROPERTY_X86_FEATURE_1_AND, GNU_PROPERTY_X86_FEATURE_1_IBT, "ibt", "IBT"},
    {EM_X86_64, GNU_PROPERTY_X86_FEATURE_1_AND, GNU_PROPERTY_X86_FEATURE_1_SHSTK, "shadow_stack", "shadow stack"},
    {EM_AARCH64, GNU_PROPERTY_AARCH64_FEATURE_1_AND, GNU_PROPERTY_AARCH64_FEATURE_1_BTI, "bti", "BTI"},
    {EM_AARCH64, GNU_PROPERTY_AARCH64_FEATURE_1_AND, GNU_PROPERTY_AARCH64_FEATURE_1_PAC, "pac", "PAC"},
};

// 0 if there is none.
static uint32_t section_named(const ElfFile *elf, const char *name) {
    for (uint32_t i = elf->section_count; i-- > 1;)
        if (text_equal(elf_section_name(elf, i), name))
            return i;
    return 0;
}

static bool has_feature(const Module *module, size_t feature) {
    const ElfSegment *segment = module_segment(module, PT_GNU_PROPERTY);
    uint32_t section = section_named(&module->elf, ".note.gnu.property");
    Bytes notes = {0};
    if (segment && segment->file_size != 0)
        notes = (Bytes){module->elf.bytes.data + segment->offset, segment->file_size};
    else if (section == 0 || elf_section_bytes(&module->elf, section, &notes))
        return false;
    Properties properties = {0};
    read_property_notes(notes, &properties);
    return property_bits(&properties, features[feature].property) & features[feature].bit;
}

// Without the note or the segment, GNU ld and the loader assume the worst.
static bool has_safe_stack(const Module *module) {
    const ElfSegment *segment = module_segment(module, PT_GNU_STACK);
    if (module->kind != KIND_OBJECT)
        return segment && !(segment->flags & PF_X);
    uint32_t note = section_named(&module->elf, ".note.GNU-stack");
    return note != 0 && !(module->elf.sections[note].flags & SHF_EXECINSTR);
}

static bool has_read_only_code(const Module *module) {
    FOR_EACH (segment, module->segments)
        if (segment->type == PT_LOAD && (segment->flags & PF_X) && (segment->flags & PF_W))
            return false;
    const ElfDynamicEntries *entries = &module->dynamic.entries;
    return !elf_dynamic_find(entries, DT_TEXTREL) && !(elf_dynamic_value(entries, DT_FLAGS) & DF_TEXTREL);
}

static void add_layout_protections(const Module *module, Protections *list) {
    const ElfDynamicEntries *entries = &module->dynamic.entries;
    if (module->kind != KIND_LIBRARY)
        PUSH(*list, (Protection){"pie", "PIE", module->elf.header.type == ET_DYN});
    PUSH(*list, (Protection){"relro", "RELRO", module_segment(module, PT_GNU_RELRO) != NULL});
    if (module->kind != KIND_STATIC_PROGRAM)
        PUSH(*list, (Protection){"bind_now", "immediate binding",
                                 elf_dynamic_find(entries, DT_BIND_NOW) ||
                                     (elf_dynamic_value(entries, DT_FLAGS) & DF_BIND_NOW) ||
                                     (elf_dynamic_value(entries, DT_FLAGS_1) & DF_1_NOW)});
    PUSH(*list, (Protection){"read_only_code", "read-only code", has_read_only_code(module)});
}

static void add_compiler_protections(Modules modules, Protections *list) {
    bool guards_stack = false, is_fortified = false;
    FOR_EACH (module, modules) {
        const ElfSymbols *symbols = &(*module)->symbols;
        for (uint32_t i = symbols->first_global; i < symbols->count; i++) {
            const char *name = symbols->names.data + symbols->items[i].name;
            if (name[0] == '_' && name[1] == '_') {
                guards_stack |= starts_with(name, "__stack_chk_");
                is_fortified |= ends_with(name, "_chk");
            }
        }
    }
    PUSH(*list, (Protection){"stack_protector", "stack protector", guards_stack});
    PUSH(*list, (Protection){"fortify", "fortified calls", is_fortified});
}

Protections find_protections(Modules modules) {
    Protections list = {0};
    const Module *first = modules.count ? modules.items[0] : NULL;
    if (!first || first->kind == KIND_DEBUG_FILE || first->kind == KIND_OTHER)
        return list;
    if (first->kind != KIND_OBJECT)
        add_layout_protections(first, &list);
    Protection stack = {"non_executable_stack", "non-executable stack", true};
    FOR_EACH (module, modules)
        stack.is_present &= has_safe_stack(*module);
    PUSH(list, stack);
    // A static program holds the C library's own calls, which say nothing about the rest.
    if (first->kind != KIND_STATIC_PROGRAM)
        add_compiler_protections(modules, &list);
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        if (features[i].machine != first->elf.header.machine || !elf_is_64_little(&first->elf))
            continue;
        Protection feature = {features[i].key, features[i].title, true};
        FOR_EACH (module, modules)
            feature.is_present = feature.is_present && has_feature(*module, i);
        PUSH(list, feature);
    }
    return list;
}
