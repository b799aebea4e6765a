#include "lto/verdicts.h"

#include "input/internal_unit.h"
#include "lto/plugin.h"
#include "resolve/exports.h"

typedef struct {
    const Link *link;
    const Exports *exports;
    bool *is_needed_outside; // by name
} Judge;

static void keep_name(const Judge *judge, const char *name) {
    const Resolution *resolution = judge->link->resolution;
    const Symbol *symbol = find_symbol(resolution, name);
    if (symbol)
        judge->is_needed_outside[symbol - resolution->symbols] = true;
}

// An object's definition counts too: if it loses, the object uses the winner.
static void find_outside_needs(const Judge *judge) {
    const Resolution *resolution = judge->link->resolution;
    const SymbolOptions *options = &judge->link->options->symbols;
    FOR_EACH (object, resolution->objects)
        for (uint32_t i = 0; object->unit->kind != UNIT_IR && i < unit_global_count(object->unit); i++)
            judge->is_needed_outside[resolved_name(resolution, &object->unit->mentions[i])] = true;
    keep_name(judge, options->init);
    keep_name(judge, options->fini);
    // The compiler does not see the uses that --wrap turns into these.
    FOR_EACH (name, options->wrapped) {
        keep_name(judge, *name);
        keep_name(judge, arena_format("__wrap_%s", *name));
    }
}

static int judge_winner(const Judge *judge, uint32_t name) {
    const Link *link = judge->link;
    const Symbol *symbol = &link->resolution->symbols[name];
    const Unit *unit = defining_unit(link->resolution, symbol);
    if (judge->is_needed_outside[name] || link->options->kind == OUTPUT_RELOCATABLE ||
        unit_mention(unit, symbol->definition.index)->has_version)
        return LDPR_PREVAILING_DEF;
    // The type is not known yet, and --dynamic-list-data would export a variable.
    Binding binding = {.entry = symbol->definition, .name = name, .type = STT_OBJECT};
    decide_export(link, judge->exports, &binding);
    if (!(binding.flags & BINDING_EXPORTED))
        return LDPR_PREVAILING_DEF_IRONLY;
    return symbol->flags & SYMBOL_USED_BY_LIBRARY ? LDPR_PREVAILING_DEF : LDPR_PREVAILING_DEF_IRONLY_EXP;
}

static int judge_symbol(const Judge *judge, const Unit *unit, uint32_t index) {
    const Resolution *resolution = judge->link->resolution;
    const Mention *mention = unit_mention(unit, index);
    uint32_t name = resolved_name(resolution, mention);
    const Symbol *symbol = &resolution->symbols[name];
    const Unit *definer = symbol->rank == RANK_UNDEFINED ? NULL : defining_unit(resolution, symbol);
    bool is_in_ir = definer && definer->kind == UNIT_IR;
    if (mention->role > ROLE_USES_WEAKLY) {
        if (definer == unit && symbol->definition.index == index)
            return judge_winner(judge, name);
        return is_in_ir ? LDPR_PREEMPTED_IR : LDPR_PREEMPTED_REG;
    }
    if (!definer)
        return LDPR_UNDEF;
    if (symbol->rank == RANK_LIBRARY)
        return LDPR_RESOLVED_DYN;
    return is_in_ir && name == mention->name ? LDPR_RESOLVED_IR : LDPR_RESOLVED_EXEC;
}

// STV_DEFAULT if there is none to keep, or the definition may not outlast the compiler.
static unsigned lasting_visibility(const Judge *judge, const Unit *unit, uint32_t index) {
    const Resolution *resolution = judge->link->resolution;
    const Mention *mention = unit_mention(unit, index);
    const Symbol *symbol = &resolution->symbols[mention->name];
    return is_defined_here(symbol) && symbol->redirect == 0 ? symbol->visibility : STV_DEFAULT;
}

Unit *judge_claims(const Link *link, InternTable *names) {
    Judge judge = {link, exports_prepare(link), NEW_ARRAY(bool, link->resolution->symbol_limit)};
    find_outside_needs(&judge);
    SymbolListBuilder restricted = {0};
    FOR_EACH (claim, *plugin_claims()) {
        uint32_t index = 1;
        FOR_EACH (symbol, (*claim)->symbols) {
            symbol->resolution = judge_symbol(&judge, (*claim)->unit, index);
            unsigned visibility = lasting_visibility(&judge, (*claim)->unit, index++);
            if (visibility != STV_DEFAULT && symbol->resolution != LDPR_PREVAILING_DEF_IRONLY &&
                symbol->resolution != LDPR_RESOLVED_IR && symbol->resolution != LDPR_PREEMPTED_IR)
                symbol_list_add(&restricted, names, symbol->name, ROLE_USES_WEAKLY, visibility);
        }
    }
    Unit *unit = internal_unit_new("the intermediate code");
    symbol_list_finish(&restricted, unit);
    return unit;
}
