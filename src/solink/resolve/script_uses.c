// The names that the expressions of --defsym and of scripts use. As in GNU ld, an assignment uses them at its place
// among the inputs, a PROVIDE only once it takes effect, and a branch only if DEFINED does not rule it out.
#include "resolve/resolver.h"

#include "resolve/linker_symbols.h"

static const Assignment *assignment_at(const Resolver *resolver, uint32_t place) {
    return &resolver->options->symbols.assignments.items[place];
}

static uint32_t number_of(Resolver *resolver, const char *name) {
    uint32_t number = intern(resolver->names, str_of(name));
    resolver_make_room(resolver);
    return number;
}

static uint32_t operand_number(Resolver *resolver, const char *name) {
    Mention use = {number_of(resolver, name), .role = ROLE_USES};
    return resolved_name(resolver->result, &use);
}

static void keep_least(TextMap *places, const char *name, uint32_t place) {
    uint32_t *least = text_map_entry(places, str_of(name));
    if (*least == 0 || place < *least)
        *least = place + 1;
}

void resolver_list_assignments(Resolver *resolver) {
    ScriptUses *uses = &resolver->script_uses;
    for (uint32_t place = 0; place < resolver->options->symbols.assignments.count; place++) {
        const Assignment *assignment = assignment_at(resolver, place);
        keep_least(assignment->is_provided ? &uses->first_provision : &uses->first_in_force, assignment->name, place);
    }
}

typedef struct {
    Resolver *resolver;
    uint32_t place;
    bool is_unsure;
} Outlook;

// What DEFINED will say, if no more inputs join.
static bool looks_defined(void *context, const char *name) {
    Outlook *outlook = context;
    Resolver *resolver = outlook->resolver;
    uint32_t number = operand_number(resolver, name);
    const Symbol *symbol = &resolver->result->symbols[number];
    if (is_defined_here(symbol) && symbol->rank != RANK_ASSIGNED)
        return true;
    uint32_t first = text_map_get(&resolver->script_uses.first_in_force, name_text(resolver->result, number));
    outlook->is_unsure |= is_linker_symbol(name, resolver->inputs->target);
    return first != 0 ? first <= outlook->place : symbol->rank != RANK_UNDEFINED;
}

static void add_use(Resolver *resolver, const char *name, Role role) {
    ScriptUses *uses = &resolver->script_uses;
    uint32_t *known = text_map_entry(&uses->roles, str_of(name));
    if (*known == role || *known == ROLE_USES)
        return;
    *known = role;
    uint32_t index = symbol_list_add(&uses->symbols, resolver->names, name, role, STV_DEFAULT);
    symbol_list_finish(&uses->symbols, resolver->result->objects.items[OPTIONS_OBJECT].unit);
    uint32_t number = operand_number(resolver, name);
    resolver_enter_object(resolver, OPTIONS_OBJECT, index - 1);
    resolver_bind_versioned_uses(resolver);
    if (role == ROLE_USES)
        resolver->result->symbols[number].flags |= SYMBOL_USED_BY_ASSIGNMENT;
    uint32_t provision = text_map_get(&uses->first_provision, name_text(resolver->result, number));
    if (provision != 0)
        queue_push(&uses->agenda, provision - 1);
}

static void use_operands(Resolver *resolver, const Expression *expression, uint32_t place, Role role) {
    Outlook outlook = {resolver, place, false};
    TextList names = {0};
    expression_list_symbols(expression, &(ExpressionSymbols){&outlook, looks_defined}, &names);
    if (outlook.is_unsure)
        expression_list_symbols(expression, NULL, &names);
    FOR_EACH (name, names)
        add_use(resolver, *name, role);
}

void resolver_visit_assignment(Resolver *resolver, uint32_t place) {
    const Assignment *assignment = assignment_at(resolver, place);
    if (assignment->is_provided) {
        TextMap *in_force = &resolver->script_uses.first_in_force;
        uint32_t first = text_map_get(in_force, str_of(assignment->name));
        if ((first != 0 && first <= place) || !is_to_be_provided(resolver->result, assignment))
            return;
        keep_least(in_force, assignment->name, place);
        uint32_t number = number_of(resolver, assignment->name);
        resolver->result->symbols[number].flags |= SYMBOL_PROVIDED;
    }
    use_operands(resolver, assignment->value, place, ROLE_USES);
}

static size_t progress_made(const ScriptUses *uses) {
    return uses->symbols.symbols.count + uses->first_in_force.count;
}

bool resolver_settle_assignments(Resolver *resolver) {
    const SymbolOptions *options = &resolver->options->symbols;
    ScriptUses *uses = &resolver->script_uses;
    size_t start = progress_made(uses), before;
    do {
        before = progress_made(uses);
        for (uint32_t place = 0; place < options->assignments.count; place++)
            queue_push(&uses->agenda, place);
        while (uses->agenda.count != 0)
            resolver_visit_assignment(resolver, (uint32_t)queue_pop(&uses->agenda));
        FOR_EACH (assertion, options->assertions) // they fetch nothing from archives
            use_operands(resolver, assertion->condition, assertion->assignments_before, ROLE_USES_WEAKLY);
    } while (progress_made(uses) != before);
    return progress_made(uses) != start;
}
