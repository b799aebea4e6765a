#include "input/expression_tree.h"

// A condition that needs no address, such as DEFINED(name), already tells which branch counts. NULL otherwise.
static const Expression *known_branch(const Expression *expression, const ExpressionSymbols *symbols) {
    uint64_t condition = 0;
    if (expression->kind != EXPRESSION_CONDITIONAL || expression->operands[0]->needs_address ||
        expression_evaluate(expression->operands[0], symbols, &condition))
        return NULL;
    return expression->operands[condition ? 1 : 2];
}

void expression_list_symbols(const Expression *expression, const ExpressionSymbols *symbols, TextList *names) {
    const Expression *branch = symbols ? known_branch(expression, symbols) : NULL;
    if (branch)
        expression_list_symbols(branch, symbols, names);
    else if (expression->kind == EXPRESSION_SYMBOL)
        PUSH(*names, expression->text);
    else if (expression->needs_address)
        for (unsigned i = 0; i < MOST_OPERANDS && expression->operands[i]; i++)
            expression_list_symbols(expression->operands[i], symbols, names);
}

// As in GNU ld, division is signed and all else is not. `b` is not zero.
static uint64_t divide(uint64_t a, uint64_t b) {
    return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static uint64_t apply(ExpressionKind kind, uint64_t a, uint64_t b) {
    // clang-format off
    switch (kind) {
    case EXPRESSION_NEGATE:           return -a;
    case EXPRESSION_COMPLEMENT:       return ~a;
    case EXPRESSION_NOT:              return !a;
    case EXPRESSION_LOG2_UP:          return log2_up(a);
    case EXPRESSION_ADD:              return a + b;
    case EXPRESSION_SUBTRACT:         return a - b;
    case EXPRESSION_MULTIPLY:         return a * b;
    case EXPRESSION_DIVIDE:           return divide(a, b);
    case EXPRESSION_REMAINDER:        return a - divide(a, b) * b;
    case EXPRESSION_SHIFT_LEFT:       return a << (b % 64);
    case EXPRESSION_SHIFT_RIGHT:      return a >> (b % 64);
    case EXPRESSION_AND:              return a & b;
    case EXPRESSION_OR:               return a | b;
    case EXPRESSION_XOR:              return a ^ b;
    case EXPRESSION_EQUAL:            return a == b;
    case EXPRESSION_UNEQUAL:          return a != b;
    case EXPRESSION_LESS:             return a < b;
    case EXPRESSION_LESS_OR_EQUAL:    return a <= b;
    case EXPRESSION_GREATER:          return a > b;
    case EXPRESSION_GREATER_OR_EQUAL: return a >= b;
    case EXPRESSION_BOTH:             return a && b;
    case EXPRESSION_EITHER:           return a || b;
    case EXPRESSION_ALIGN:            return b ? divide_up(a, b) * b : a;
    case EXPRESSION_MAX:              return max_u64(a, b);
    case EXPRESSION_MIN:              return min_u64(a, b);
    default:                          return a;
    }
    // clang-format on
}

static Error evaluate_operation(const Expression *expression, const ExpressionSymbols *symbols, uint64_t *value) {
    ExpressionKind kind = expression->kind;
    uint64_t a = 0, b = 0;
    Error error = expression_evaluate(expression->operands[0], symbols, &a);
    if (!error && kind == EXPRESSION_CONDITIONAL)
        return expression_evaluate(expression->operands[a ? 1 : 2], symbols, value);
    if (!error && expression->operands[1])
        error = expression_evaluate(expression->operands[1], symbols, &b);
    if (error)
        return error;
    if (kind == EXPRESSION_ASSERT && a == 0)
        return arena_format("assertion failed: %s", expression->text);
    if ((kind == EXPRESSION_DIVIDE || kind == EXPRESSION_REMAINDER) && b == 0)
        return "division by zero";
    *value = apply(kind, a, b);
    return NULL;
}

Error expression_evaluate(const Expression *expression, const ExpressionSymbols *symbols, uint64_t *value) {
    switch (expression->kind) {
    case EXPRESSION_NUMBER:
        *value = expression->number;
        return NULL;
    case EXPRESSION_DEFINED:
        *value = symbols->is_defined(symbols->context, expression->text) &&
                 !(symbols->comes_later && symbols->comes_later(symbols->context, expression->text));
        return NULL;
    case EXPRESSION_SYMBOL:
        if (!symbols->is_defined(symbols->context, expression->text))
            return arena_format("undefined symbol '%s' in an expression", expression->text);
        *value = symbols->address(symbols->context, expression->text);
        return NULL;
    default:
        return evaluate_operation(expression, symbols, value);
    }
}

static const char *conditional_anchor(const Expression *expression, const ExpressionSymbols *symbols) {
    const Expression *branch = known_branch(expression, symbols);
    const char *anchor = expression_anchor(branch ? branch : expression->operands[1], symbols);
    return anchor || branch ? anchor : expression_anchor(expression->operands[2], symbols);
}

const char *expression_anchor(const Expression *expression, const ExpressionSymbols *symbols) {
    const Expression *const *operands = expression->operands;
    switch (expression->kind) {
    case EXPRESSION_SYMBOL: {
        bool moves = symbols->is_defined(symbols->context, expression->text) &&
                     !symbols->is_absolute(symbols->context, expression->text);
        return moves ? expression->text : NULL;
    }
    case EXPRESSION_CONDITIONAL:
        return conditional_anchor(expression, symbols);
    case EXPRESSION_SUBTRACT: // the distance between two addresses does not move
        return expression_anchor(operands[1], symbols) ? NULL : expression_anchor(operands[0], symbols);
    case EXPRESSION_ADD:
    case EXPRESSION_AND:
    case EXPRESSION_OR:
    case EXPRESSION_XOR:
    case EXPRESSION_ALIGN:
    case EXPRESSION_MAX:
    case EXPRESSION_MIN: {
        const char *anchor = expression_anchor(operands[0], symbols);
        return anchor ? anchor : expression_anchor(operands[1], symbols);
    }
    default:
        return NULL;
    }
}
