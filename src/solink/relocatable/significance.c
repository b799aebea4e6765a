#include "relocatable/significance.h"

#include "relocatable/rewrite.h"
#include "scan/foldable.h"
#include "uleb128.h"

static bool mark_listed(const Link *link, const KeptSymbols *symbols, size_t object, bool *is_significant) {
    const Unit *unit = object_unit(link->resolution, object);
    Bytes table;
    if (!read_significance_table(unit, &table))
        return false;
    for (uint64_t symbol; uleb128_read(&table, &symbol);) {
        if (symbol >= unit->symbols.count)
            return false;
        uint32_t id = link->bindings->of[object].ids[symbol], index = symbols->indexes[id] & ~INDEX_OF_SECTION;
        const InputSection *section = link->bindings->symbols[id].section;
        is_significant[index == 0 && section && is_live(section) ? symbol_of_section(section->output) : index] = true;
    }
    return true;
}

Bytes merge_significant_addresses(const Link *link, const KeptSymbols *symbols) {
    bool *is_significant = NEW_ARRAY(bool, symbols->table.end.symbols);
    for (size_t object = 0; object < link->resolution->objects.count; object++)
        if (object_unit(link->resolution, object)->kind == UNIT_OBJECT &&
            !mark_listed(link, symbols, object, is_significant))
            return (Bytes){0};
    uint8_t *table = NEW_ARRAY(uint8_t, (size_t)symbols->table.end.symbols * ULEB128_MOST_BYTES), *end = table;
    for (uint32_t index = 1; index < symbols->table.end.symbols; index++)
        if (is_significant[index])
            end = uleb128_write(end, index);
    return (Bytes){table, (size_t)(end - table)};
}
