#include "synthetic/symbol_entry.h"

#include "layout/addresses.h"

// The upper bits of st_other belong to the machine, and follow the definition.
static uint8_t with_visibility(uint8_t other, unsigned visibility) {
    return (uint8_t)((other & ~3U) | visibility);
}

static OutputSymbol describe_external(const Link *link, uint32_t id, const Binding *binding) {
    const Symbol *symbol = &link->resolution->symbols[binding->name];
    const ElfSymbol *source = symbol->rank == RANK_LIBRARY
                                  ? &defining_unit(link->resolution, symbol)->symbols.items[symbol->definition.index]
                                  : entry_symbol(link->resolution, binding->entry);
    OutputSymbol result = {
        {.info = ELF64_ST_INFO(symbol->flags & SYMBOL_USED_STRONGLY ? STB_GLOBAL : STB_WEAK, binding->type),
         .other = with_visibility(source->other | entry_symbol(link->resolution, binding->entry)->other, STV_DEFAULT)},
        0};
    if (binding->section) { // a copy
        result.symbol.info = source->info;
        result.symbol.size = source->size;
        result.section = link->layout->outputs[binding->section->output].index;
    }
    if (binding->section || (needs_of(link->needs, id) & NEEDS_CANONICAL_PLT))
        result.symbol.value = link->slots->places[id].address;
    return result;
}

void prefetch_description(const Link *link, uint32_t id) {
    const Binding *binding = &link->bindings->symbols[id];
    __builtin_prefetch(entry_symbol(link->resolution, binding->entry));
    __builtin_prefetch(binding->section);
    __builtin_prefetch(&link->resolution->symbols[binding->name]);
}

OutputSymbol describe_symbol(const Link *link, uint32_t id) {
    const Binding *binding = &link->bindings->symbols[id];
    if (binding->flags & BINDING_EXTERNAL)
        return describe_external(link, id, binding);

    const Place *place = &link->slots->places[id];
    OutputSymbol result = {*entry_symbol(link->resolution, binding->entry), 0};
    unsigned strength = elf_symbol_binding(&result.symbol), type = binding->type;
    if (binding->flags & BINDING_HIDDEN) {
        strength = STB_LOCAL;
        result.symbol.other = with_visibility(result.symbol.other, STV_DEFAULT);
    } else if (binding->name != 0) {
        result.symbol.other = with_visibility(result.symbol.other, link->resolution->symbols[binding->name].visibility);
        strength = strength == STB_GNU_UNIQUE && link->options->symbols.no_unique ? STB_GLOBAL : strength;
    }

    if (binding->section && UNLIKELY(binding->section->kind == SECTION_SHRUNK))
        result.symbol.size = shrunk_size(binding->section->cuts, result.symbol.value, result.symbol.size);
    result.symbol.value = place->address - (type == STT_TLS ? link->layout->tls.address : 0);
    result.symbol.section = SHN_ABS;
    if (UNLIKELY(binding->flags & BINDING_AT_ANCHOR)) // a common symbol may have grown
        result.symbol.size = binding->section->size;
    if (binding->section && place->reach != REACH_ABSOLUTE && !(binding->flags & BINDING_OUT_OF_BOUNDS))
        result.section = link->layout->outputs[binding->section->output].index;
    if (UNLIKELY(place->reach == REACH_IFUNC) && (needs_of(link->needs, id) & NEEDS_CANONICAL_PLT)) {
        type = STT_FUNC;
        result.symbol.size = 0;
        result.section = link->layout->outputs[OUT_PLT].index;
    }
    result.symbol.info = (uint8_t)ELF64_ST_INFO(strength, type);
    return result;
}
