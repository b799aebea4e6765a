#include "resolve/linker_symbols.h"

#include "input/internal_unit.h"
#include "resolve/assignments.h"

#include <ctype.h>
#include <stdlib.h>

static const StandardSymbol standard_symbols[] = {
    {"_GLOBAL_OFFSET_TABLE_", AT_START_OF_OUTPUT, OUT_GOT, STV_HIDDEN, WHEN_USED},
    {"_DYNAMIC", AT_START_OF_OUTPUT, OUT_DYNAMIC, STV_HIDDEN, WHEN_DYNAMIC},
    {"_TLS_MODULE_BASE_", AT_TLS_MODULE_BASE, OUT_TDATA, STV_HIDDEN, WHEN_USED},
    {"__GNU_EH_FRAME_HDR", AT_START_OF_OUTPUT, OUT_EH_FRAME_HDR, STV_HIDDEN, WHEN_FRAME_HEADER},
    {"__preinit_array_start", AT_START_OF_OUTPUT, OUT_PREINIT_ARRAY, STV_HIDDEN, WHEN_USED},
    {"__preinit_array_end", AT_END_OF_OUTPUT, OUT_PREINIT_ARRAY, STV_HIDDEN, WHEN_USED},
    {"__init_array_start", AT_START_OF_OUTPUT, OUT_INIT_ARRAY, STV_HIDDEN, WHEN_USED},
    {"__init_array_end", AT_END_OF_OUTPUT, OUT_INIT_ARRAY, STV_HIDDEN, WHEN_USED},
    {"__fini_array_start", AT_START_OF_OUTPUT, OUT_FINI_ARRAY, STV_HIDDEN, WHEN_USED},
    {"__fini_array_end", AT_END_OF_OUTPUT, OUT_FINI_ARRAY, STV_HIDDEN, WHEN_USED},
    {"__rela_iplt_start", AT_START_OF_OUTPUT, OUT_RELA_PLT, STV_HIDDEN, WHEN_NOT_PIC},
    {"__rela_iplt_end", AT_END_OF_OUTPUT, OUT_RELA_PLT, STV_HIDDEN, WHEN_NOT_PIC},
    {"__tdata_start", AT_START_OF_OUTPUT, OUT_TDATA, STV_HIDDEN, WHEN_USED},
    {"__ehdr_start", AT_IMAGE_START, OUT_NONE, STV_HIDDEN, WHEN_USED},
    {"__executable_start", AT_IMAGE_START, OUT_NONE, STV_DEFAULT, WHEN_USED},
    {"__etext", AT_CODE_END, OUT_NONE, STV_DEFAULT, WHEN_USED},
    {"_etext", AT_CODE_END, OUT_NONE, STV_DEFAULT, WHEN_USED},
    {"etext", AT_CODE_END, OUT_NONE, STV_DEFAULT, WHEN_USED},
    {"_edata", AT_DATA_END, OUT_NONE, STV_DEFAULT, IN_PROGRAMS},
    {"edata", AT_DATA_END, OUT_NONE, STV_DEFAULT, WHEN_USED},
    {"__bss_start", AT_DATA_END, OUT_NONE, STV_DEFAULT, IN_PROGRAMS},
    {"_end", AT_IMAGE_END, OUT_NONE, STV_DEFAULT, IN_PROGRAMS},
    {"end", AT_IMAGE_END, OUT_NONE, STV_DEFAULT, WHEN_USED},
};

typedef struct {
    const Link *link;
    InternTable *names;
    SymbolListBuilder symbols;
    LinkerSymbols *result;
} Provision;

TextList standard_linker_symbols(const Target *target) {
    TextList names = {0};
    for (size_t i = 0; i < COUNT_OF(standard_symbols); i++)
        PUSH(names, standard_symbols[i].name);
    for (size_t i = 0; i < target->symbol_count; i++)
        PUSH(names, target->symbols[i].name);
    return names;
}

static bool is_among(const char *name, const StandardSymbol *symbols, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (text_equal(name, symbols[i].name))
            return true;
    return false;
}

bool is_linker_symbol(const char *name, const Target *target) {
    return is_among(name, standard_symbols, COUNT_OF(standard_symbols)) ||
           is_among(name, target->symbols, target->symbol_count) || starts_with(name, "__start_") ||
           starts_with(name, "__stop_");
}

static bool is_lacking(const Resolution *resolution, const char *name, unsigned visibility) {
    const Symbol *symbol = find_symbol(resolution, name);
    unsigned uses = SYMBOL_USED_BY_OBJECT | (visibility == STV_HIDDEN ? 0 : SYMBOL_USED_BY_LIBRARY);
    return symbol && !is_defined_here(symbol) && (symbol->flags & uses);
}

static void add(LinkerSymbols *symbols, LinkerSymbol symbol) {
    PUSH(symbols->places[symbol.entry.unit != OPTIONS_OBJECT], (uint32_t)symbols->list.count);
    PUSH(symbols->list, symbol);
}

static void provide(Provision *provision, const char *name, unsigned visibility, LinkerSymbol symbol) {
    symbol.entry.unit = (uint32_t)provision->link->resolution->objects.count - 1;
    symbol.entry.index = symbol_list_add(&provision->symbols, provision->names, name, ROLE_ASSIGNS, visibility);
    add(provision->result, symbol);
}

static bool applies(const Link *link, const StandardSymbol *standard) {
    if (standard->condition == IN_PROGRAMS && link->options->kind != OUTPUT_SHARED) {
        const Symbol *symbol = find_symbol(link->resolution, standard->name);
        return !symbol || !is_defined_here(symbol);
    }
    if ((standard->condition == WHEN_DYNAMIC && !link->resolution->is_dynamic) ||
        (standard->condition == WHEN_NOT_PIC && is_position_independent(link->options)) ||
        (standard->condition == WHEN_FRAME_HEADER && !link->options->eh_frame_header))
        return false;
    return is_lacking(link->resolution, standard->name, standard->visibility);
}

static void provide_standard_symbols(Provision *provision, const StandardSymbol *symbols, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const StandardSymbol *standard = &symbols[i];
        if (!applies(provision->link, standard))
            continue;
        LinkerSymbol symbol = {.landmark = standard->landmark,
                               .output = standard->output,
                               .type = standard->landmark == AT_TLS_MODULE_BASE ? STT_TLS : STT_NOTYPE};
        if (standard->output == OUT_GOT) {
            provision->result->has_got_base = true;
            symbol.output = provision->link->target->got_base_is_got_plt ? OUT_GOT_PLT : OUT_GOT;
        }
        provision->result->has_global_pointer |= standard->landmark == AT_GLOBAL_POINTER;
        provide(provision, standard->name, standard->visibility, symbol);
    }
}

bool is_c_identifier(const char *name) {
    while (isalnum((unsigned char)*name) || *name == '_')
        name++;
    return *name == '\0';
}

static int compare_names(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

// A section whose name is a C identifier has __start_NAME and __stop_NAME.
static void provide_section_bounds(Provision *provision) {
    const Link *link = provision->link;
    TextList sections = {0};
    for (size_t i = STANDARD_OUTPUT_COUNT; i < link->sections->output_names.count; i++)
        if (is_c_identifier(link->sections->output_names.items[i]))
            PUSH(sections, link->sections->output_names.items[i]);
    if (sections.count > 1)
        qsort(sections.items, sections.count, sizeof(const char *), compare_names);

    unsigned visibility = link->options->symbols.start_stop_visibility;
    FOR_EACH (section, sections) {
        for (Landmark landmark = AT_START_OF_OUTPUT; landmark <= AT_END_OF_OUTPUT; landmark++) {
            const char *name = arena_format(landmark == AT_START_OF_OUTPUT ? "__start_%s" : "__stop_%s", *section);
            if (is_lacking(link->resolution, name, visibility))
                provide(provision, name, visibility,
                        (LinkerSymbol){.landmark = landmark, .output = find_other_output(link->sections, *section)});
        }
    }
}

// It also takes the place of a library's definition, used or not.
bool is_to_be_provided(const Resolution *resolution, const Assignment *assignment) {
    const Symbol *symbol = find_symbol(resolution, assignment->name);
    if (assignment->is_default)
        return !symbol || !is_defined_here(symbol);
    return (symbol && symbol->rank == RANK_LIBRARY) ||
           is_lacking(resolution, assignment->name, assignment->is_hidden ? STV_HIDDEN : STV_DEFAULT);
}

static void add_assignments(Provision *provision) {
    TextMap provided = {0};
    uint32_t index = 1; // the options' object lists the unconditional ones first
    FOR_EACH (assignment, provision->link->options->symbols.assignments) {
        LinkerSymbol symbol = {.landmark = AT_EXPRESSION, .assignment = assignment};
        unsigned visibility = assignment->is_hidden ? STV_HIDDEN : STV_DEFAULT;
        if (!assignment->is_provided) {
            symbol.entry = (SymbolEntry){OPTIONS_OBJECT, index++};
            add(provision->result, symbol);
        } else if (is_to_be_provided(provision->link->resolution, assignment) &&
                   (*text_map_entry(&provided, str_of(assignment->name)))++ == 0) {
            provide(provision, assignment->name, visibility, symbol);
        }
    }
}

// The loader looks it up, to set the register before it calls any code of the program.
static void export_global_pointer(Resolution *resolution, const LinkerSymbols *symbols) {
    FOR_EACH (symbol, symbols->list) {
        const Unit *unit = object_unit(resolution, symbol->entry.unit);
        if (symbol->landmark == AT_GLOBAL_POINTER)
            resolution->symbols[unit_mention(unit, symbol->entry.index)->name].flags |= SYMBOL_USED_BY_LIBRARY;
    }
}

LinkerSymbols *provide_linker_symbols(const Link *link, Resolution *resolution, InternTable *names) {
    Provision provision = {link, names, .result = NEW(LinkerSymbols)};
    if (link->options->kind != OUTPUT_RELOCATABLE) {
        provide_standard_symbols(&provision, standard_symbols, COUNT_OF(standard_symbols));
        provide_standard_symbols(&provision, link->target->symbols, link->target->symbol_count);
        provide_section_bounds(&provision);
    }
    add_assignments(&provision);
    symbol_list_finish(&provision.symbols, resolution->objects.items[resolution->objects.count - 1].unit);
    resolve_linker_symbols(resolution, names, link->options);
    if (provision.result->has_global_pointer && link->options->kind == OUTPUT_EXECUTABLE)
        export_global_pointer(resolution, provision.result);
    order_assignments(resolution, provision.result);
    FOR_EACH (symbol, provision.result->list)
        symbol->anchor = (InputSection){.object = symbol->entry.unit, .flags = SHF_ALLOC, .is_live = true};
    return provision.result;
}
