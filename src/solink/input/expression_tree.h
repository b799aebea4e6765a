// The tree that expression_parser.c builds and expression.c reads.
#pragma once

#include "input/expression.h"

typedef enum {
    EXPRESSION_NUMBER,
    EXPRESSION_SYMBOL,
    EXPRESSION_DEFINED,
    EXPRESSION_ASSERT,
    EXPRESSION_CONDITIONAL,
    EXPRESSION_ABSOLUTE,
    EXPRESSION_NEGATE,
    EXPRESSION_COMPLEMENT,
    EXPRESSION_NOT,
    EXPRESSION_LOG2_UP,
    EXPRESSION_ADD,
    EXPRESSION_SUBTRACT,
    EXPRESSION_MULTIPLY,
    EXPRESSION_DIVIDE,
    EXPRESSION_REMAINDER,
    EXPRESSION_SHIFT_LEFT,
    EXPRESSION_SHIFT_RIGHT,
    EXPRESSION_AND,
    EXPRESSION_OR,
    EXPRESSION_XOR,
    EXPRESSION_EQUAL,
    EXPRESSION_UNEQUAL,
    EXPRESSION_LESS,
    EXPRESSION_LESS_OR_EQUAL,
    EXPRESSION_GREATER,
    EXPRESSION_GREATER_OR_EQUAL,
    EXPRESSION_BOTH,
    EXPRESSION_EITHER,
    EXPRESSION_ALIGN,
    EXPRESSION_MAX,
    EXPRESSION_MIN,
} ExpressionKind;

enum { MOST_OPERANDS = 3 };

struct Expression {
    ExpressionKind kind;
    unsigned height;    // the parser limits it, so that walking the tree cannot overflow the stack
    bool needs_address; // there is a symbol in it, other than in DEFINED
    uint64_t number;
    const char *text;                          // a symbol's name, or an assertion's message
    const Expression *operands[MOST_OPERANDS]; // NULL past the last
};
