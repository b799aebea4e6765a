// .dynamic: the loader's table of contents.
#include "layout/layout.h"
#include "synthetic/dynamic_relocations.h"
#include "synthetic/generated.h"
#include "synthetic/slots.h"
#include "synthetic/versions.h"

typedef struct {
    const Link *link;
    DynamicEntries entries;
} Table;

static void add(Table *table, int64_t tag, uint64_t value) {
    PUSH(table->entries, (ElfDynamic){tag, value});
}

// Adds the section's address and, unless `size_tag` is DT_NULL, its size. Returns whether the output has it.
static bool add_section(Table *table, StandardOutput output, int64_t address_tag, int64_t size_tag) {
    const OutputSection *section = &table->link->layout->outputs[output];
    if (section->header.size == 0)
        return false;
    add(table, address_tag, section->header.address);
    if (size_tag != DT_NULL)
        add(table, size_tag, section->header.size);
    return true;
}

static void add_function(Table *table, int64_t tag, const char *name) {
    const Link *link = table->link;
    uint32_t id = find_symbol_id(link, name);
    if (link->bindings->symbols[id].section)
        add(table, tag, link->slots->places[id].address);
}

static void add_relocations(Table *table) {
    add_section(table, OUT_GOT_PLT, DT_PLTGOT, DT_NULL);
    if (add_section(table, OUT_RELA_PLT, DT_JMPREL, DT_PLTRELSZ))
        add(table, DT_PLTREL, DT_RELA);
    if (add_section(table, OUT_RELA_DYN, DT_RELA, DT_RELASZ))
        add(table, DT_RELAENT, sizeof(ElfRela));
    if (table->link->dynamic_relocations->relative_count != 0)
        add(table, DT_RELACOUNT, table->link->dynamic_relocations->relative_count);
    if (add_section(table, OUT_RELR, DT_RELR, DT_RELRSZ))
        add(table, DT_RELRENT, sizeof(uint64_t));
}

static void add_flags(Table *table) {
    const Options *options = table->link->options;
    const OutputNeeds *needs = &table->link->needs->output;
    uint64_t flags =
        options->dynamic.flags | (needs->text_relocations ? DF_TEXTREL : 0) | (needs->static_tls ? DF_STATIC_TLS : 0);
    uint64_t flags_1 = options->dynamic.flags_1 | (options->kind == OUTPUT_PIE ? DF_1_PIE : 0);
    if (flags & DF_TEXTREL)
        add(table, DT_TEXTREL, 0);
    if (flags & DF_SYMBOLIC)
        add(table, DT_SYMBOLIC, 0);
    if (flags != 0)
        add(table, DT_FLAGS, flags);
    if (flags_1 != 0)
        add(table, DT_FLAGS_1, flags_1);
}

static Table list_entries(const Link *link) {
    Table table = {.link = link};
    FOR_EACH (entry, link->dynamic_strings->entries)
        PUSH(table.entries, *entry);
    add_function(&table, DT_INIT, link->options->symbols.init);
    add_function(&table, DT_FINI, link->options->symbols.fini);
    add_section(&table, OUT_PREINIT_ARRAY, DT_PREINIT_ARRAY, DT_PREINIT_ARRAYSZ);
    add_section(&table, OUT_INIT_ARRAY, DT_INIT_ARRAY, DT_INIT_ARRAYSZ);
    add_section(&table, OUT_FINI_ARRAY, DT_FINI_ARRAY, DT_FINI_ARRAYSZ);
    add_section(&table, OUT_HASH, DT_HASH, DT_NULL);
    add_section(&table, OUT_GNU_HASH, DT_GNU_HASH, DT_NULL);
    add_section(&table, OUT_DYNSTR, DT_STRTAB, DT_STRSZ);
    add_section(&table, OUT_DYNSYM, DT_SYMTAB, DT_NULL);
    add(&table, DT_SYMENT, sizeof(ElfSymbol));
    if (link->options->kind != OUTPUT_SHARED)
        add(&table, DT_DEBUG, 0); // where a debugger finds the list of libraries
    add_relocations(&table);
    add_flags(&table);
    add_section(&table, OUT_VERSYM, DT_VERSYM, DT_NULL);
    if (add_section(&table, OUT_VERDEF, DT_VERDEF, DT_NULL))
        add(&table, DT_VERDEFNUM, link->versions->definitions.count);
    if (add_section(&table, OUT_VERNEED, DT_VERNEED, DT_NULL))
        add(&table, DT_VERNEEDNUM, link->versions->needs.count);
    if (link->slots->has_variant_calls)
        add(&table, link->target->variant_call_tag, 0);
    if (link->target->add_dynamic_entries)
        link->target->add_dynamic_entries(link, &table.entries);
    return table;
}

static uint64_t size(const Link *link) {
    if (!link->resolution->is_dynamic)
        return 0;
    return (list_entries(link).entries.count + 1 + link->options->dynamic.spare_tags) * sizeof(ElfDynamic);
}

static void write(const Link *link, uint8_t *contents) {
    Table table = list_entries(link);
    memcpy(contents, table.entries.items, table.entries.count * sizeof(ElfDynamic));
}

const Generator dynamic_section_generator = {size, write};
