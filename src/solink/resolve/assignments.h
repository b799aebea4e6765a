// What the names in assignments mean. As in GNU ld, a name stands for its latest assignment so far or, if there has
// been none, for its final value.
#pragma once

#include "resolve/linker_symbols.h"

// Sets the order in which assignments can be evaluated, and the symbol that each moves with. It exits on a cycle.
void order_assignments(const Resolution *resolution, LinkerSymbols *symbols);

// Where an expression stands.
typedef struct {
    const Resolution *resolution;
    const LinkerSymbols *symbols;
    const LinkerSymbol *user; // the assignment that it is in, or else the next; NULL if there is none
} Scope;

// What an assertion sees.
Scope scope_of_assertion(const Link *link, const Assertion *assertion);

// NULL if the linker does not define the name.
const LinkerSymbol *scope_find(const Scope *scope, const char *name);
// These suit ExpressionSymbols; the context starts with a Scope.
bool scope_defines(void *scope, const char *name);
bool scope_has_absolute(void *scope, const char *name);
bool scope_assigns_later(void *scope, const char *name);
