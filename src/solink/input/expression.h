// The expressions of --defsym and of assignments in scripts.
#pragma once

#include "script_lexer.h"
#include "vector.h"

typedef struct Expression Expression;

typedef struct {
    const char *name;
    const Expression *value;
    const char *origin; // for messages: "--defsym" or "PATH:LINE"
    bool is_provided;   // defined only if something refers to it and nothing else defines it
    bool is_default;    // NAME = DEFINED(NAME) ? NAME : VALUE, which is provided even if nothing refers to it
    bool is_hidden;
} Assignment;

typedef struct {
    const Expression *condition; // it fails to evaluate if it is false
    const char *origin;
    uint32_t assignments_before;
} Assertion;

typedef struct {
    void *context;
    bool (*is_defined)(void *context, const char *name);
    bool (*is_absolute)(void *context, const char *name);
    uint64_t (*address)(void *context, const char *name);
    bool (*comes_later)(void *context, const char *name); // so that DEFINED does not see it yet; may be NULL
} ExpressionSymbols;

// Never NULL, but of no use once the lexer has failed.
const Expression *expression_parse(Lexer *lexer);

// Reads the brackets that follow ASSERT. The result fails to evaluate if the condition is false.
const Expression *expression_parse_assertion(Lexer *lexer);

// Whether "=", or an operator such as "+=", comes next.
bool assignment_follows(Lexer *lexer);

// Reads that, and the expression after it.
Assignment assignment_parse(Lexer *lexer, Word name);

// Fails because the script asks for `feature`, which takes control of the layout.
void refuse_layout_feature(Lexer *lexer, Str feature);

// Appends the symbols whose addresses the expression may need. Given `symbols`, of which it asks only what is defined,
// it leaves out the branches that this rules out.
void expression_list_symbols(const Expression *expression, const ExpressionSymbols *symbols, TextList *names);

// The symbol that the value moves with when the output is loaded (`a` in `a + 8`), or NULL if the value is absolute.
// It does not ask for addresses.
const char *expression_anchor(const Expression *expression, const ExpressionSymbols *symbols);

Error expression_evaluate(const Expression *expression, const ExpressionSymbols *symbols, uint64_t *value);
