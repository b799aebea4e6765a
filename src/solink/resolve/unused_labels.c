#include "resolve/unused_labels.h"

#include "parallel.h"

enum { FEW_SYMBOLS = 256 };

typedef struct {
    const Link *link;
    Bindings *bindings;
    IdList objects;
} Search;

static bool is_label(const ElfSymbols *symbols, uint32_t index) {
    const ElfSymbol *symbol = &symbols->items[index];
    return symbol->info == ELF64_ST_INFO(STB_LOCAL, STT_NOTYPE) && range_fits(symbol->name, 2, symbols->names.size) &&
           memcmp(symbols->names.data + symbol->name, ".L", 2) == 0;
}

static void search_task(void *context, size_t task) {
    const Search *search = context;
    uint32_t object = search->objects.items[task];
    const ElfSymbols symbols = object_unit(search->link->resolution, object)->symbols;
    bool *is_unused = NEW_ARRAY(bool, symbols.first_global);
    uint32_t count = 0;
    for (uint32_t i = 1; i < symbols.first_global; i++)
        count += is_unused[i] = is_label(&symbols, i);
    FOR_EACH (section, search->link->sections->of[object]) {
        for (uint32_t i = 0; i < section->relocation_count; i++) {
            uint32_t symbol = section->relocations[i].symbol;
            if (symbol < symbols.first_global) {
                count -= is_unused[symbol];
                is_unused[symbol] = false;
            }
        }
    }
    search->bindings->of[object].is_unused_label = is_unused;
    search->bindings->of[object].unused_label_count = count;
}

void find_unused_labels(const Link *link, Bindings *bindings) {
    if (link->options->kind == OUTPUT_RELOCATABLE || link->options->symbols.discard == DISCARD_NONE)
        return;
    Search search = {link, bindings};
    for (uint32_t object = 0; object < link->resolution->objects.count; object++)
        if (object_unit(link->resolution, object)->symbols.first_global >
            link->sections->of[object].relocation_count + FEW_SYMBOLS)
            PUSH(search.objects, object);
    parallel_for(search.objects.count, search_task, &search);
}
