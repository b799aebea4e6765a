#include "input/expression_tree.h"
#include "options/options.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

enum { DEPTH_LIMIT = 1000 };

typedef struct {
    char spelling[12];
    ExpressionKind kind;
    union {
        unsigned precedence;
        unsigned operand_count;
    };
} Operator;

// C's precedence. A spelling comes before any shorter one that it starts with.
static const Operator binary_operators[] = {
    {"||", EXPRESSION_EITHER, {1}},
    {"&&", EXPRESSION_BOTH, {2}},
    {"|", EXPRESSION_OR, {3}},
    {"^", EXPRESSION_XOR, {4}},
    {"&", EXPRESSION_AND, {5}},
    {"==", EXPRESSION_EQUAL, {6}},
    {"!=", EXPRESSION_UNEQUAL, {6}},
    {"<<", EXPRESSION_SHIFT_LEFT, {8}},
    {">>", EXPRESSION_SHIFT_RIGHT, {8}},
    {"<=", EXPRESSION_LESS_OR_EQUAL, {7}},
    {">=", EXPRESSION_GREATER_OR_EQUAL, {7}},
    {"<", EXPRESSION_LESS, {7}},
    {">", EXPRESSION_GREATER, {7}},
    {"+", EXPRESSION_ADD, {9}},
    {"-", EXPRESSION_SUBTRACT, {9}},
    {"*", EXPRESSION_MULTIPLY, {10}},
    {"/", EXPRESSION_DIVIDE, {10}},
    {"%", EXPRESSION_REMAINDER, {10}},
};

static const Operator unary_operators[] = {
    {"-", EXPRESSION_NEGATE, {1}},
    {"~", EXPRESSION_COMPLEMENT, {1}},
    {"!", EXPRESSION_NOT, {1}},
};

static const Operator functions[] = {
    {"ABSOLUTE", EXPRESSION_ABSOLUTE, {1}}, {"LOG2CEIL", EXPRESSION_LOG2_UP, {1}}, {"ALIGN", EXPRESSION_ALIGN, {2}},
    {"MAX", EXPRESSION_MAX, {2}},           {"MIN", EXPRESSION_MIN, {2}},
};

static const Expression *parse_conditional(Lexer *lexer, unsigned depth);

void refuse_layout_feature(Lexer *lexer, Str feature) {
    lexer_fail(lexer, "%.*s is not supported: solink does not let scripts control the layout; " OPT_OUT_ADVICE,
               STR_ARGS(feature));
}

static void check_depth(Lexer *lexer, unsigned depth) {
    if (depth > DEPTH_LIMIT)
        lexer_fail(lexer, "the expression is nested more than %d deep", DEPTH_LIMIT);
}

static const Expression *make(Lexer *lexer, Expression expression) {
    expression.needs_address = expression.kind == EXPRESSION_SYMBOL;
    for (unsigned i = 0; i < MOST_OPERANDS && expression.operands[i]; i++) {
        expression.height = (unsigned)max_u64(expression.height, expression.operands[i]->height + 1);
        expression.needs_address |= expression.operands[i]->needs_address;
    }
    check_depth(lexer, expression.height);
    return arena_copy(&expression, sizeof expression, sizeof expression);
}

// As in C, or in hexadecimal after "$"; then K or M to scale it, or a letter that names the base.
static uint64_t parse_number(Lexer *lexer, Str word) {
    static const char base_letters[] = "bodhx";
    static const int bases[] = {2, 8, 10, 16, 16};
    char *digits = arena_text(word), *last = digits + word.size - 1, *end;
    int base = *digits == '$' || strncasecmp(digits, "0x", 2) == 0 ? 16 : 0, suffix = tolower((unsigned char)*last);
    const char *base_letter = base == 0 ? strchr(base_letters, suffix) : NULL;
    uint64_t scale = suffix == 'k' ? KIB : suffix == 'm' ? MIB : 1;
    if (base_letter)
        base = bases[base_letter - base_letters];
    if (base_letter || scale != 1)
        *last = '\0';

    errno = 0;
    uint64_t number = strtoull(digits + (*digits == '$'), &end, base);
    if (*end || errno)
        lexer_fail(lexer, "invalid number '%.*s'", STR_ARGS(word));
    return number * scale;
}

static bool is_number(Word word) {
    const char *text = word.text.data;
    if (word.is_quoted || word.text.size == 0)
        return false;
    if (text[0] == '$')
        return word.text.size > 1 && strspn(text + 1, "0123456789abcdefABCDEF") == word.text.size - 1;
    return isdigit((unsigned char)text[0]);
}

static const char *symbol_name(Lexer *lexer, Word word) {
    if (is_keyword(word, "."))
        refuse_layout_feature(lexer, STR("the location counter '.'"));
    if (is_keyword(word, "SIZEOF_HEADERS"))
        refuse_layout_feature(lexer, word.text);
    if (word.text.size == 0)
        lexer_fail(lexer, "the symbol's name is empty");
    return arena_text(word.text);
}

static const Expression *parse_assertion(Lexer *lexer, unsigned depth) {
    lexer_expect(lexer, "(");
    const Expression *condition = parse_conditional(lexer, depth + 1);
    lexer_expect(lexer, ",");
    const char *message = arena_text(lexer_word(lexer, WORD_PATH, "a message").text);
    lexer_expect(lexer, ")");
    return make(lexer, (Expression){.kind = EXPRESSION_ASSERT, .text = message, .operands = {condition}});
}

static void parse_operands(Lexer *lexer, const Operator *function, Expression *call, unsigned depth) {
    call->kind = function->kind;
    call->operands[0] = parse_conditional(lexer, depth + 1);
    if (function->operand_count == 1)
        return;
    if (function->kind == EXPRESSION_ALIGN && lexer_peek(lexer) == ')')
        refuse_layout_feature(lexer, STR("ALIGN of the location counter"));
    lexer_expect(lexer, ",");
    call->operands[1] = parse_conditional(lexer, depth + 1);
}

static const Expression *parse_call(Lexer *lexer, Word name, unsigned depth) {
    if (is_keyword(name, "ASSERT"))
        return parse_assertion(lexer, depth);
    const Operator *function = NULL;
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (is_keyword(name, functions[i].spelling))
            function = &functions[i];

    Expression call = {.kind = EXPRESSION_DEFINED};
    lexer_expect(lexer, "(");
    if (function)
        parse_operands(lexer, function, &call, depth);
    else if (is_keyword(name, "DEFINED"))
        call.text = symbol_name(lexer, lexer_word(lexer, WORD_SYMBOL, "a symbol name"));
    else
        refuse_layout_feature(lexer, name.text); // all other functions ask about sections, segments or regions
    lexer_expect(lexer, ")");
    return make(lexer, call);
}

static const Expression *parse_operand(Lexer *lexer, unsigned depth) {
    check_depth(lexer, depth);
    for (size_t i = 0; i < COUNT_OF(unary_operators); i++)
        if (lexer_accept(lexer, unary_operators[i].spelling))
            return make(lexer,
                        (Expression){.kind = unary_operators[i].kind, .operands = {parse_operand(lexer, depth + 1)}});
    if (lexer_accept(lexer, "+"))
        return parse_operand(lexer, depth + 1);
    if (lexer_accept(lexer, "(")) {
        const Expression *inner = parse_conditional(lexer, depth + 1);
        lexer_expect(lexer, ")");
        return inner;
    }
    Word word = lexer_word(lexer, WORD_SYMBOL, "a number or a symbol");
    if (is_number(word))
        return make(lexer, (Expression){.kind = EXPRESSION_NUMBER, .number = parse_number(lexer, word.text)});
    if (!word.is_quoted && lexer_peek(lexer) == '(')
        return parse_call(lexer, word, depth);
    return make(lexer, (Expression){.kind = EXPRESSION_SYMBOL, .text = symbol_name(lexer, word)});
}

static const Operator *peek_binary_operator(Lexer *lexer) {
    lexer_peek(lexer);
    for (size_t i = 0; i < COUNT_OF(binary_operators); i++)
        if (starts_with(lexer->next, binary_operators[i].spelling))
            return &binary_operators[i];
    return NULL;
}

// Takes operators as long as they bind tighter than `precedence`.
static const Expression *parse_binary(Lexer *lexer, unsigned precedence, unsigned depth) {
    const Expression *left = parse_operand(lexer, depth);
    for (const Operator *next; (next = peek_binary_operator(lexer)) && next->precedence > precedence;) {
        lexer_expect(lexer, next->spelling);
        const Expression *right = parse_binary(lexer, next->precedence, depth + 1);
        left = make(lexer, (Expression){.kind = next->kind, .operands = {left, right}});
    }
    return left;
}

static const Expression *parse_conditional(Lexer *lexer, unsigned depth) {
    const Expression *condition = parse_binary(lexer, 0, depth);
    if (!lexer_accept(lexer, "?"))
        return condition;
    const Expression *if_true = parse_conditional(lexer, depth + 1);
    lexer_expect(lexer, ":");
    const Expression *if_false = parse_conditional(lexer, depth + 1);
    return make(lexer, (Expression){.kind = EXPRESSION_CONDITIONAL, .operands = {condition, if_true, if_false}});
}

const Expression *expression_parse(Lexer *lexer) {
    return parse_conditional(lexer, 0);
}

const Expression *expression_parse_assertion(Lexer *lexer) {
    return parse_assertion(lexer, 0);
}

static bool is_about(const Expression *expression, ExpressionKind kind, const char *name) {
    return expression->kind == kind && text_equal(expression->text, name);
}

// The "+" of "+=", if such a thing comes next.
static const Operator *peek_update(Lexer *lexer) {
    const Operator *next = peek_binary_operator(lexer);
    bool is_comparison = next && next->kind >= EXPRESSION_EQUAL && next->kind <= EXPRESSION_EITHER;
    return next && !is_comparison && lexer->next[strlen(next->spelling)] == '=' ? next : NULL;
}

bool assignment_follows(Lexer *lexer) {
    return lexer_peek(lexer) == '=' || peek_update(lexer);
}

Assignment assignment_parse(Lexer *lexer, Word name) {
    Assignment assignment = {.name = symbol_name(lexer, name), .origin = lexer_place(lexer)};
    const Operator *update = peek_update(lexer);
    if (update)
        lexer_expect(lexer, update->spelling);
    lexer_expect(lexer, "=");
    assignment.value = expression_parse(lexer);
    if (update) {
        const Expression *old = make(lexer, (Expression){.kind = EXPRESSION_SYMBOL, .text = assignment.name});
        assignment.value = make(lexer, (Expression){.kind = update->kind, .operands = {old, assignment.value}});
    }
    const Expression *const *operands = assignment.value->operands;
    if (!lexer->error && assignment.value->kind == EXPRESSION_CONDITIONAL &&
        is_about(operands[0], EXPRESSION_DEFINED, assignment.name) &&
        is_about(operands[1], EXPRESSION_SYMBOL, assignment.name)) {
        assignment.value = operands[2];
        assignment.is_provided = assignment.is_default = true;
    }
    return assignment;
}
