#include "layout/addresses.h"

#include "diag.h"
#include "parallel.h"
#include "resolve/assignments.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    const Link *link;
    Place *places;
} Addressing;

uint64_t definition_address(const Link *link, uint32_t id) {
    const Binding *binding = &link->bindings->symbols[id];
    if (binding->flags & BINDING_AT_ANCHOR)
        return binding->section->address;
    if (id == 0 || (binding->flags & BINDING_EXTERNAL) || (binding->section && !is_live(binding->section)))
        return 0;
    uint64_t value = entry_symbol(link->resolution, binding->entry)->value;
    return binding->section ? address_in_section(binding->section, value) : value;
}

static void address_task(void *context, size_t object) {
    const Link *link = ((const Addressing *)context)->link;
    Place *places = ((const Addressing *)context)->places;
    const ElfSymbol *entries = object_unit(link->resolution, object)->symbols.items;
    const bool is_shrunk = link->layout->is_shrunk;
    for (uint32_t id = link->bindings->of[object].first, end = link->bindings->of[object].end; id < end; id++) {
        const Binding *binding = &link->bindings->symbols[id];
        Reach reach = binding->section && !is_live(binding->section) ? REACH_DISCARDED : link->bindings->reach[id];
        if (UNLIKELY(is_shrunk) && reach == REACH_LOCAL && binding->type == STT_SECTION &&
            binding->section->kind == SECTION_SHRUNK)
            reach = REACH_MERGED;
        Place *place = &places[id];
        place->reach = reach;
        place->is_folded = (binding->flags & BINDING_FOLDED) != 0;
        if (reach == REACH_DISCARDED)
            place->address = 0;
        else if (reach == REACH_MERGED)
            place->address = entries[binding->entry.index].value;
        else if (place->plt != 0 && (needs_of(link->needs, id) & NEEDS_CANONICAL_PLT))
            place->address = plt_entry_address(link, place->plt - 1);
        else if (LIKELY(binding->section && !(binding->flags & BINDING_AT_ANCHOR)))
            place->address = address_in_section(binding->section, entries[binding->entry.index].value);
        else
            place->address = definition_address(link, id);
    }
}

static bool counts_for(Landmark landmark, const OutputSection *section) {
    const ElfSection *header = &section->header;
    if (!section->is_present || !(header->flags & SHF_ALLOC) ||
        (header->type == SHT_NOBITS && (header->flags & SHF_TLS)))
        return false;
    return landmark == AT_CODE_END ? header->flags & SHF_EXECINSTR
                                   : landmark == AT_IMAGE_END || header->type != SHT_NOBITS || section->is_relro;
}

static void place_landmark(const Link *link, LinkerSymbol *symbol) {
    const Layout *layout = link->layout;
    InputSection *anchor = &symbol->anchor;
    const ElfSection *own = &layout->outputs[symbol->output].header;
    anchor->output = symbol->output;
    anchor->address = layout->image_base;
    if (symbol->landmark == AT_START_OF_OUTPUT || symbol->landmark == AT_END_OF_OUTPUT) {
        anchor->address = own->address + (symbol->landmark == AT_END_OF_OUTPUT ? own->size : 0);
    } else if (symbol->landmark == AT_TLS_MODULE_BASE) {
        // Relaxed code adds offsets from the thread pointer to it.
        anchor->address = relaxes_tls_calls(link) ? layout->thread_pointer : layout->tls.address;
        anchor->output = layout->outputs[OUT_TDATA].is_present ? OUT_TDATA : OUT_TBSS;
    } else if (symbol->landmark == AT_GLOBAL_POINTER) {
        anchor->address = layout->global_pointer;
    } else if (symbol->landmark != AT_IMAGE_START) {
        FOR_EACH (output, layout->order) {
            const OutputSection *section = &layout->outputs[*output];
            if (counts_for(symbol->landmark, section) &&
                (symbol->landmark == AT_IMAGE_END || !(section->header.flags & link->target->large_section_flag))) {
                anchor->output = *output;
                anchor->address = section->header.address + section->header.size;
            }
        }
    }
}

typedef struct {
    Scope scope;
    const Link *link;
    const char *lacking; // a symbol that was needed, and is not defined here
} Evaluation;

static uint32_t operand_id(const Link *link, const char *name) {
    return link->bindings->id_of_name[find_operand(link->resolution, name) - link->resolution->symbols];
}

static uint64_t address_of(void *context, const char *name) {
    Evaluation *evaluation = context;
    const LinkerSymbol *made = scope_find(&evaluation->scope, name);
    if (made)
        return made->anchor.address;
    if (!is_defined_here(find_operand(evaluation->link->resolution, name)))
        evaluation->lacking = name;
    return definition_address(evaluation->link, operand_id(evaluation->link, name));
}

static uint64_t evaluate(const Link *link, Scope scope, const Expression *expression, const char *origin) {
    Evaluation evaluation = {scope, link, NULL};
    const ExpressionSymbols symbols = {&evaluation, scope_defines, scope_has_absolute, address_of, scope_assigns_later};
    uint64_t value = 0;
    Error error = expression_evaluate(expression, &symbols, &value);
    if (evaluation.lacking)
        diag_fatal("undefined symbol: %s\n  used by %s", evaluation.lacking, origin);
    if (error)
        diag_fatal("%s: %s", origin, error);
    return value;
}

void evaluate_assignments(const Link *link, LinkerSymbols *symbols) {
    FOR_EACH (place, symbols->assignments) {
        LinkerSymbol *symbol = &symbols->list.items[*place];
        Scope scope = {link->resolution, symbols, symbol};
        symbol->anchor.address = evaluate(link, scope, symbol->assignment->value, symbol->assignment->origin);
        if (!symbol->anchor_name)
            continue;
        const LinkerSymbol *made = scope_find(&scope, symbol->anchor_name);
        const InputSection *base =
            made ? &made->anchor : link->bindings->symbols[operand_id(link, symbol->anchor_name)].section;
        symbol->anchor.output = base ? base->output : OUT_NONE;
    }
}

void check_assertions(const Link *link) {
    FOR_EACH (assertion, link->options->symbols.assertions)
        evaluate(link, scope_of_assertion(link, assertion), assertion->condition, assertion->origin);
}

static uint64_t entry_point(const Link *link) {
    const char *given = link->options->symbols.entry, *name = given ? given : "_start";
    uint32_t id = find_symbol_id(link, name);
    if (id != 0 && !(link->bindings->symbols[id].flags & BINDING_EXTERNAL))
        return link->slots->places[id].address;
    char *end;
    uint64_t number = strtoull(name, &end, 0);
    if (*end == '\0')
        return number;
    if (link->options->kind == OUTPUT_SHARED && !given)
        return 0;
    uint64_t fallback = link->layout->outputs[OUT_TEXT].is_present ? output_address(link, OUT_TEXT) : 0;
    diag_warning("cannot find entry symbol %s; defaulting to 0x%" PRIx64, name, fallback);
    return fallback;
}

void assign_addresses(const Link *link, Place *places, LinkerSymbols *linker_symbols) {
    locate_pieces(link->merges);
    FOR_EACH (symbol, linker_symbols->list)
        if (symbol->landmark != AT_EXPRESSION)
            place_landmark(link, symbol);
    evaluate_assignments(link, linker_symbols);
    parallel_for(link->resolution->objects.count, address_task, &(Addressing){link, places});
}

void finish_addresses(const Link *link, Layout *layout) {
    layout->image.header.entry = entry_point(link);
    check_assertions(link);
}
