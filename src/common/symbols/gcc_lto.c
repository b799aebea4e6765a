// GCC lists the symbols of its intermediate code in sections of their own, which its linker plugin reads too.
#include "readers.h"

#include "text_map.h"

// After the name and the COMDAT key: kind (1 byte), visibility (1), size (8) and slot (4).
enum { ENTRY_TAIL_SIZE = 14 };

static Error read_table(Bytes table, ObjectSymbols *symbols) {
    static const SymbolKind kinds[] = {SYMBOL_DEFINED, SYMBOL_WEAK, SYMBOL_UNDEFINED, SYMBOL_WEAK_UNDEFINED,
                                       SYMBOL_COMMON};
    const Error corrupt = "corrupt LTO object: its symbol table is malformed";
    for (uint64_t offset = 0; offset < table.size; offset += ENTRY_TAIL_SIZE) {
        Str name, key;
        if (!string_at(table, offset, &name) || !string_at(table, offset + name.size + 1, &key))
            return corrupt;
        offset += name.size + key.size + 2;
        if (!range_fits(offset, ENTRY_TAIL_SIZE, table.size) || table.data[offset] >= COUNT_OF(kinds))
            return corrupt;
        PUSH(symbols->list, (ListedSymbol){name, kinds[table.data[offset]]});
    }
    return NULL;
}

// `ld -r` leaves a table for each of its inputs. A name keeps its first place, and takes its strongest kind.
static void merge_repeated_names(ObjectSymbols *symbols) {
    TextMap places = {0};
    uint32_t count = 0;
    FOR_EACH (symbol, symbols->list) {
        uint32_t *place = text_map_entry(&places, symbol->name);
        if (*place == 0) {
            symbols->list.items[count] = *symbol;
            *place = ++count;
        } else if (symbol->kind < symbols->list.items[*place - 1].kind) {
            symbols->list.items[*place - 1].kind = symbol->kind;
        }
    }
    symbols->list.count = count;
}

Error read_gcc_lto_symbols(const ElfFile *file, ObjectSymbols *symbols) {
    ObjectSymbols all = {0};
    for (uint32_t i = 1; i < file->section_count; i++) {
        const ElfSection *section = &file->sections[i];
        if (section->type != SHT_PROGBITS || (section->flags & SHF_ALLOC) ||
            !starts_with(elf_section_name(file, i), ".gnu.lto_.symtab"))
            continue;
        symbols->is_lto = true;
        Bytes table;
        Error error = elf_section_bytes(file, i, &table);
        if (!error)
            error = read_table(table, &all);
        if (error)
            return error;
    }
    if (symbols->is_lto)
        merge_repeated_names(&all);
    FOR_EACH (symbol, all.list)
        add_symbol(symbols, symbol->name, symbol->kind);
    return NULL;
}
