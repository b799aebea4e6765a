#include "synthetic/versions.h"

#include "diag.h"
#include "input/library.h"
#include "resolve/exports.h"
#include "synthetic/dynamic_relocations.h"
#include "synthetic/dynamic_symbols.h"
#include "synthetic/generated.h"
#include "synthetic/hash_tables.h"

// glibc versions that do not know packed relocations would ignore them, and crash. This need makes them refuse.
#define PACKED_RELOCATIONS_VERSION "GLIBC_ABI_DT_RELR"

static void append(VersionTable *table, const void *record, size_t size) {
    for (size_t i = 0; i < size; i++)
        PUSH(table->bytes, ((const uint8_t *)record)[i]);
}

static void define(VersionTable *table, DynamicStrings *strings, const VersionNode *node, bool is_last) {
    size_t name_count = 1 + node->parents.count;
    table->count++;
    Elf64_Verdef definition = {.vd_version = VER_DEF_CURRENT,
                               .vd_flags = table->count == 1 ? VER_FLG_BASE : 0,
                               .vd_ndx = (uint16_t)table->count,
                               .vd_cnt = (uint16_t)name_count,
                               .vd_hash = sysv_hash(str_of(node->name)),
                               .vd_aux = sizeof definition,
                               .vd_next =
                                   is_last ? 0 : (uint32_t)(sizeof definition + name_count * sizeof(Elf64_Verdaux))};
    append(table, &definition, sizeof definition);
    for (size_t i = 0; i < name_count; i++) {
        Elf64_Verdaux name = {add_dynamic_string(strings, i == 0 ? node->name : node->parents.items[i - 1]),
                              i + 1 < name_count ? sizeof name : 0};
        append(table, &name, sizeof name);
    }
}

static void define_versions(const Link *link, VersionTable *table, DynamicStrings *strings) {
    const Exports *exports = link->bindings->exports;
    const char *soname = link->options->dynamic.soname;
    if (exports->versions.count == 0)
        return;
    define(table, strings, &(VersionNode){.name = soname ? soname : base_name(link->options->output)}, false);
    for (size_t i = 0; i < exports->versions.count; i++)
        define(table, strings, &exports->versions.items[i], i + 1 == exports->versions.count);
}

static void mark_needed_versions(const Link *link, Versions *versions) {
    FOR_EACH (symbol, *link->dynamic_symbols) {
        if (!symbol->is_from_library)
            continue;
        SymbolEntry source = library_source(link, symbol);
        const LinkedLibrary *library = &link->resolution->libraries.items[source.unit];
        if (library->state == LIBRARY_NEEDED && library_version_name(library->unit, source.index))
            versions->indexes[source.unit][library_version_index(library->unit, source.index)] = 1;
    }
}

static TextList number_needed_versions(const Link *link, const Unit *library, uint16_t *indexes, uint32_t *next_index) {
    TextList names = {0};
    bool is_glibc = false;
    for (size_t i = 0; i < library->library.versions.count; i++) {
        if (indexes[i] == 0)
            continue;
        indexes[i] = (uint16_t)(*next_index + names.count);
        PUSH(names, library->library.versions.items[i]);
        is_glibc |= starts_with(library->library.soname, "libc.so.") &&
                    starts_with(library->library.versions.items[i], "GLIBC_2.");
    }
    if (is_glibc && link->dynamic_relocations->packed_count != 0)
        PUSH(names, PACKED_RELOCATIONS_VERSION);
    return names;
}

static void need_versions(const Link *link, Versions *versions, DynamicStrings *strings) {
    VersionTable *table = &versions->needs;
    uint32_t next_index = FIRST_NAMED_VERSION + (uint32_t)link->bindings->exports->versions.count;
    size_t previous = 0;
    for (size_t i = 0; i < link->resolution->libraries.count; i++) {
        TextList names =
            number_needed_versions(link, link->resolution->libraries.items[i].unit, versions->indexes[i], &next_index);
        if (names.count == 0)
            continue;
        if (table->count++ != 0)
            store32(table->bytes.items + previous + offsetof(Elf64_Verneed, vn_next), table->bytes.count - previous);
        previous = table->bytes.count;
        Elf64_Verneed library = {VER_NEED_CURRENT, (uint16_t)names.count, strings->sonames[i], sizeof library, 0};
        append(table, &library, sizeof library);
        for (size_t j = 0; j < names.count; j++) {
            Elf64_Vernaux version = {sysv_hash(str_of(names.items[j])), 0, (uint16_t)next_index++,
                                     add_dynamic_string(strings, names.items[j]),
                                     j + 1 < names.count ? sizeof version : 0};
            append(table, &version, sizeof version);
        }
    }
    if (next_index > ELF_VERSION_HIDDEN)
        diag_fatal("too many versions: the limit is %d", ELF_VERSION_HIDDEN - 1);
}

Versions *plan_versions(const Link *link, DynamicStrings *strings) {
    Versions *versions = NEW(Versions);
    if (!link->resolution->is_dynamic)
        return versions;
    versions->indexes = NEW_ARRAY(uint16_t *, link->resolution->libraries.count);
    for (size_t i = 0; i < link->resolution->libraries.count; i++)
        versions->indexes[i] = NEW_ARRAY(uint16_t, link->resolution->libraries.items[i].unit->library.versions.count);
    define_versions(link, &versions->definitions, strings);
    mark_needed_versions(link, versions);
    need_versions(link, versions, strings);
    return versions;
}

static uint16_t version_of(const Link *link, const DynamicSymbol *symbol) {
    if (symbol->is_from_library) {
        SymbolEntry source = library_source(link, symbol);
        const Unit *library = link->resolution->libraries.items[source.unit].unit;
        uint16_t index = library_version_name(library, source.index)
                             ? link->versions->indexes[source.unit][library_version_index(library, source.index)]
                             : 0;
        return index ? index : VER_NDX_GLOBAL;
    }
    if (symbol->kind == DYNAMIC_SYMBOL_VERSION)
        return (uint16_t)(FIRST_NAMED_VERSION + symbol->source);
    const Binding *binding = &link->bindings->symbols[symbol->source];
    return binding->flags & BINDING_EXTERNAL ? VER_NDX_GLOBAL : binding->version;
}

static uint64_t symbols_size(const Link *link) {
    bool has_versions = link->versions->definitions.count != 0 || link->versions->needs.count != 0;
    return has_versions ? (link->dynamic_symbols->count + (uint64_t)1) * sizeof(uint16_t) : 0;
}

static void write_symbols(const Link *link, uint8_t *contents) {
    FOR_EACH (symbol, *link->dynamic_symbols)
        store16(contents + symbol->index * sizeof(uint16_t), version_of(link, symbol));
}

static uint64_t definitions_size(const Link *link) {
    return link->versions->definitions.bytes.count;
}

static void write_definitions(const Link *link, uint8_t *contents) {
    memcpy(contents, link->versions->definitions.bytes.items, definitions_size(link));
}

static uint32_t definition_count(const Link *link) {
    return link->versions->definitions.count;
}

static uint64_t needs_size(const Link *link) {
    return link->versions->needs.bytes.count;
}

static void write_needs(const Link *link, uint8_t *contents) {
    memcpy(contents, link->versions->needs.bytes.items, needs_size(link));
}

static uint32_t need_count(const Link *link) {
    return link->versions->needs.count;
}

const Generator symbol_versions_generator = {symbols_size, write_symbols};
const Generator version_definitions_generator = {definitions_size, write_definitions, .info = definition_count};
const Generator version_needs_generator = {needs_size, write_needs, .info = need_count};
