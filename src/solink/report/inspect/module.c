#include "report/inspect/module.h"

#include "resolve/exports.h"

const ElfSegment *module_segment(const Module *module, uint32_t type) {
    FOR_EACH (segment, module->segments)
        if (segment->type == type)
            return segment;
    return NULL;
}

const Target *module_target(const Module *module) {
    return elf_is_64_little(&module->elf) ? target_for_machine(module->elf.header.machine) : NULL;
}

// `objcopy --only-keep-debug` keeps the headers of the code, but not the code.
static bool is_debug_file(const ElfFile *elf) {
    for (uint32_t i = 1; i < elf->section_count; i++)
        if ((elf->sections[i].flags & SHF_EXECINSTR) && elf->sections[i].size != 0)
            return elf->sections[i].type == SHT_NOBITS;
    return false;
}

static Error read_segments(Module *module) {
    Bytes bytes = module->elf.bytes;
    Error error = elf_read_segments(&module->elf, &module->segments.items, &module->segments.count);
    if (error)
        return error;
    FOR_EACH (segment, module->segments)
        if (segment->file_size != 0 && !range_fits(segment->offset, segment->file_size, bytes.size))
            return "file is truncated or corrupt: a segment ends past the end of the file";
    const ElfSegment *interpreter = module_segment(module, PT_INTERP);
    if (interpreter && interpreter->file_size != 0)
        module->interpreter = arena_text((Str){(const char *)bytes.data + interpreter->offset, interpreter->file_size});
    return NULL;
}

static Error check_sections(const ElfFile *elf) {
    Error error = NULL;
    for (uint32_t i = 1; !error && i < elf->section_count; i++)
        error = elf->sections[i].type == SHT_NULL ? NULL : elf_section_bytes(elf, i, &(Bytes){0});
    return error;
}

static Error read_symbols(Module *module) {
    const ElfFile *elf = &module->elf;
    uint32_t table = elf_find_section(elf, elf->header.type == ET_REL ? SHT_SYMTAB : SHT_DYNSYM);
    Error error = elf_read_symbols(elf, table, &module->symbols);
    for (uint32_t i = 0; !error && i < module->symbols.count; i++)
        if (!elf_string(module->symbols.names, module->symbols.items[i].name))
            error = arena_format("corrupt symbol table: symbol %u has no name", i);
    if (!error)
        error = elf_read_dynamic(elf, module->symbols.count, &module->dynamic);
    if (!error)
        error = elf_read_version_needs(elf, &module->version_needs);
    for (uint32_t i = 0; !error && i < module->version_needs.count; i++) {
        while (module->need_of_version.count <= module->version_needs.items[i].index)
            PUSH(module->need_of_version, 0);
        module->need_of_version.items[module->version_needs.items[i].index] = i + 1;
    }
    return error;
}

// Older linkers did not mark a PIE; but only programs have DT_DEBUG.
static FileKind kind_of(const Module *module) {
    const ElfDynamicEntries *entries = &module->dynamic.entries;
    unsigned type = module->elf.header.type;
    if (type != ET_EXEC && type != ET_DYN)
        return type == ET_REL ? KIND_OBJECT : KIND_OTHER;
    if (type == ET_DYN && !(elf_dynamic_value(entries, DT_FLAGS_1) & DF_1_PIE) && !elf_dynamic_find(entries, DT_DEBUG))
        return KIND_LIBRARY;
    return module->interpreter || module->dynamic.needed.count != 0 ? KIND_PROGRAM : KIND_STATIC_PROGRAM;
}

static void find_copies(Module *module) {
    const ElfFile *elf = &module->elf;
    const Target *target = module_target(module);
    module->is_copy = NEW_ARRAY(bool, module->symbols.count);
    for (uint32_t table = 1; target && table < elf->section_count; table++) {
        const ElfSection *section = &elf->sections[table];
        if (section->type != SHT_RELA || section->address != elf_dynamic_value(&module->dynamic.entries, DT_RELA))
            continue;
        const ElfRela *relocations = (const ElfRela *)(elf->bytes.data + section->offset);
        for (size_t i = 0; i < section->size / sizeof(ElfRela); i++)
            if (relocations[i].type == target->dynamic_types[DYNAMIC_COPY] &&
                relocations[i].symbol < module->symbols.count)
                module->is_copy[relocations[i].symbol] = true;
        return;
    }
}

Error module_open(Bytes bytes, Module *module) {
    *module = (Module){.kind = KIND_DEBUG_FILE};
    Error error = elf_open(bytes, &module->elf);
    module->has_section_table = module->elf.section_count != 0;
    if (!error)
        error = check_sections(&module->elf);
    if (error || is_debug_file(&module->elf))
        return error;
    error = read_segments(module);
    if (!error && !module->has_section_table)
        error = module_recover_sections(module);
    if (!error)
        error = read_symbols(module);
    if (error)
        return error;
    module->kind = kind_of(module);
    if (module->kind == KIND_PROGRAM)
        find_copies(module);
    return NULL;
}

static void add_version(const Module *module, uint32_t index, ModuleSymbol *symbol) {
    unsigned raw = load16(module->dynamic.version_indexes + 2 * (size_t)index), version = raw & ~ELF_VERSION_HIDDEN;
    if (version < FIRST_NAMED_VERSION)
        return;
    if (version < module->need_of_version.count && module->need_of_version.items[version] != 0) {
        symbol->version = module->version_needs.items[module->need_of_version.items[version] - 1].name;
        symbol->is_import = true;
    } else if (version < module->dynamic.versions.count) {
        symbol->version = module->dynamic.versions.items[version];
        symbol->is_old_version = raw & ELF_VERSION_HIDDEN;
        symbol->has_first_version = version == FIRST_NAMED_VERSION;
    }
}

ModuleSymbol module_symbol(const Module *module, uint32_t index) {
    const ElfSymbol *entry = &module->symbols.items[index];
    ModuleSymbol symbol = {.name = module->symbols.names.data + entry->name,
                           .size = entry->size,
                           .kind = export_kind_of(elf_symbol_type(entry)),
                           .is_weak = elf_symbol_binding(entry) == STB_WEAK};
    if (elf_symbol_binding(entry) == STB_LOCAL)
        return symbol;
    symbol.is_import = entry->section == SHN_UNDEF || (module->is_copy && module->is_copy[index]);
    if (module->dynamic.version_indexes)
        add_version(module, index, &symbol);
    symbol.is_hidden = elf_symbol_visibility(entry) == STV_HIDDEN || elf_symbol_visibility(entry) == STV_INTERNAL;
    bool is_version = entry->section == SHN_ABS && symbol.version && text_equal(symbol.name, symbol.version);
    symbol.is_export = !symbol.is_import && !is_version;
    return symbol;
}
