#include "resolve/assignments.h"

#include "diag.h"
#include "sort.h"

Scope scope_of_assertion(const Link *link, const Assertion *assertion) {
    const LinkerSymbols *symbols = link->linker_symbols;
    const LinkerSymbol *list = symbols->list.items;
    const Assignment *all = link->options->symbols.assignments.items;
    size_t next = FIRST_WHERE(i, symbols->list.count,
                              list[i].assignment && list[i].assignment - all >= assertion->assignments_before);
    return (Scope){link->resolution, symbols, next < symbols->list.count ? &list[next] : NULL};
}

const LinkerSymbol *scope_find(const Scope *scope, const char *name) {
    const LinkerSymbol *list = scope->symbols->list.items, *user = scope->user;
    const Symbol *symbol = find_operand(scope->resolution, name);
    if (!symbol || !is_defined_here(symbol) || defining_unit(scope->resolution, symbol)->kind != UNIT_INTERNAL)
        return NULL;
    const LinkerSymbol *last = linker_symbol_at(scope->symbols, symbol->definition);
    const uint32_t *history = last->history.items;
    size_t earlier = user ? FIRST_WHERE(i, last->history.count, &list[history[i]] >= user) : 0;
    return earlier ? &list[history[earlier - 1]] : last;
}

bool scope_defines(void *scope, const char *name) {
    const Symbol *symbol = find_operand(((const Scope *)scope)->resolution, name);
    return symbol && symbol->rank != RANK_UNDEFINED;
}

bool scope_assigns_later(void *scope, const char *name) {
    const LinkerSymbol *made = scope_find(scope, name), *user = ((const Scope *)scope)->user;
    return made && user && made >= user;
}

static const ElfSymbol *object_definition(const Scope *scope, const char *name) {
    const Symbol *symbol = find_operand(scope->resolution, name);
    return symbol && is_defined_here(symbol) ? entry_symbol(scope->resolution, symbol->definition) : NULL;
}

bool scope_has_absolute(void *scope, const char *name) {
    const LinkerSymbol *made = scope_find(scope, name);
    if (made)
        return made->landmark == AT_EXPRESSION && !made->anchor_name;
    const ElfSymbol *definition = object_definition(scope, name);
    return definition && definition->section == SHN_ABS;
}

// An assignment takes its type from the symbol that it moves with.
static void find_anchor(Scope *scope, LinkerSymbol *symbol) {
    symbol->anchor_name =
        expression_anchor(symbol->assignment->value,
                          &(ExpressionSymbols){scope, scope_defines, scope_has_absolute, NULL, scope_assigns_later});
    if (!symbol->anchor_name)
        return;
    const LinkerSymbol *made = scope_find(scope, symbol->anchor_name);
    const ElfSymbol *definition = object_definition(scope, symbol->anchor_name);
    symbol->type = made ? made->type : definition ? (uint8_t)elf_symbol_type(definition) : STT_NOTYPE;
}

typedef enum { UNSEEN, WAITING, ORDERED } Progress;

static void push_operands(Scope *scope, const Progress *progress, IdList *stack) {
    TextList names = {0};
    expression_list_symbols(scope->user->assignment->value,
                            &(ExpressionSymbols){scope, scope_defines, .comes_later = scope_assigns_later}, &names);
    FOR_EACH (name, names) {
        const LinkerSymbol *operand = scope_find(scope, *name);
        if (!operand || operand->landmark != AT_EXPRESSION)
            continue;
        uint32_t place = (uint32_t)(operand - scope->symbols->list.items);
        if (progress[place] == WAITING)
            diag_fatal("%s: the value of %s depends on itself", operand->assignment->origin, *name);
        PUSH(*stack, place);
    }
}

// Depth first, with a stack of its own, since a chain may be as long as the script.
void order_assignments(const Resolution *resolution, LinkerSymbols *symbols) {
    LinkerSymbol *list = symbols->list.items;
    IdList stack = {0};
    for (uint32_t place = 0; place < symbols->list.count; place++) {
        if (list[place].landmark != AT_EXPRESSION)
            continue;
        const Unit *unit = object_unit(resolution, list[place].entry.unit);
        const Symbol *symbol = &resolution->symbols[unit_mention(unit, list[place].entry.index)->name];
        PUSH(linker_symbol_at(symbols, symbol->definition)->history, place);
        PUSH(stack, place);
    }

    Progress *progress = NEW_ARRAY(Progress, symbols->list.count);
    while (stack.count != 0) {
        uint32_t place = stack.items[stack.count - 1];
        Scope scope = {resolution, symbols, &list[place]};
        if (progress[place] == UNSEEN) {
            progress[place] = WAITING;
            push_operands(&scope, progress, &stack);
            continue;
        }
        if (progress[place] == WAITING) {
            find_anchor(&scope, &list[place]);
            PUSH(symbols->assignments, place);
        }
        progress[place] = ORDERED;
        stack.count--;
    }
}
