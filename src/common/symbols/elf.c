#include "readers.h"

#define SHN_X86_64_LARGE_COMMON 0xff02

static SymbolKind kind_of(const ElfFile *file, const ElfSymbols *table, uint32_t index) {
    const ElfSymbol *symbol = &table->items[index];
    if (symbol->section == SHN_COMMON ||
        (symbol->section == SHN_X86_64_LARGE_COMMON && file->header.machine == EM_X86_64))
        return SYMBOL_COMMON;
    uint32_t section = elf_symbol_section(table, index);
    bool is_in_group = section != 0 && section < file->section_count && (file->sections[section].flags & SHF_GROUP);
    return symbol_kind(symbol->section != SHN_UNDEF, elf_symbol_binding(symbol) != STB_GLOBAL || is_in_group);
}

Error read_elf_symbols(Bytes bytes, ObjectSymbols *symbols) {
    symbols->family = FAMILY_ELF;
    ElfFile file;
    Error error = elf_open(bytes, &file);
    if (!error)
        error = read_gcc_lto_symbols(&file, symbols);
    if (error || symbols->is_lto)
        return error;
    ElfSymbols table;
    error = elf_read_symbols(&file, elf_find_section(&file, SHT_SYMTAB), &table);
    if (error)
        return error;

    symbols->list.capacity = table.count - table.first_global;
    symbols->list.items = NEW_ARRAY(ListedSymbol, symbols->list.capacity);
    for (uint32_t i = table.first_global; i < table.count; i++) {
        const ElfSymbol *symbol = &table.items[i];
        if (elf_symbol_binding(symbol) == STB_LOCAL || (symbol->section == SHN_UNDEF && !symbols->wants_undefined))
            continue;
        const char *name = elf_string(table.names, symbol->name);
        if (!name)
            return "corrupt ELF file: a symbol's name is outside the string table";
        add_symbol(symbols, str_of(name), kind_of(&file, &table, i));
    }
    return NULL;
}
