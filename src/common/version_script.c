#include "version_script.h"

#include "diag.h"

#include <ctype.h>
#include <strings.h>

enum { NESTING_LIMIT = 100 };

// As in GNU ld, punctuation that means nothing in these files is passed over, so that `open();` names "open".
static char peek(Lexer *lexer) {
    for (;; lexer->next++) {
        char next = lexer_peek(lexer);
        if (!ispunct((unsigned char)next) || is_word_character(next, WORD_PATTERN) || strchr("{};:,\"", next))
            return next;
        diag_warning("%s: ignoring invalid character '%c'", lexer_place(lexer), next);
    }
}

static Word take_word(Lexer *lexer, const char *what) {
    peek(lexer);
    Word word = lexer_word(lexer, WORD_PATTERN, what);
    peek(lexer);
    return word;
}

static bool has_wildcard(Str text) {
    if (!memchr(text.data, '*', text.size) && !memchr(text.data, '?', text.size) && !memchr(text.data, '[', text.size))
        return false;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '*' || text.data[i] == '?' || text.data[i] == '[')
            return true;
        i += text.data[i] == '\\';
    }
    return false;
}

static Str without_escapes(Str text) {
    if (!memchr(text.data, '\\', text.size))
        return text;
    char *plain = NEW_ARRAY(char, text.size + 1);
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        i += text.data[i] == '\\' && i + 1 < text.size;
        plain[size++] = text.data[i];
    }
    return (Str){plain, size};
}

// `pattern` brings the node, the scope and the language. A quoted word is never a glob.
static void add_pattern(VersionScript *script, SymbolPattern pattern, Word word) {
    pattern.is_glob = !word.is_quoted && has_wildcard(word.text);
    pattern.text = word.is_quoted || pattern.is_glob ? word.text : without_escapes(word.text);
    PUSH(script->patterns, pattern);
}

static bool parse_language_is_cxx(Lexer *lexer) {
    const char *language = arena_text(take_word(lexer, "a language").text);
    bool is_cxx = strcasecmp(language, "C++") == 0;
    if (!is_cxx && strcasecmp(language, "C") != 0)
        lexer_fail(lexer, "unknown language \"%s\": expected \"C\" or \"C++\"", language);
    return is_cxx;
}

// A list in braces: a node's at depth 0, where "global:" and "local:" may stand, and deeper an extern block's.
static void parse_patterns(Lexer *lexer, VersionScript *script, SymbolPattern pattern, unsigned depth) {
    if (depth > NESTING_LIMIT)
        lexer_fail(lexer, "extern blocks are nested more than %d deep", NESTING_LIMIT);
    lexer_expect(lexer, "{");
    for (peek(lexer); lexer_continues(lexer, "}"); peek(lexer)) {
        pattern.line = lexer->line;
        Word word = take_word(lexer, "a symbol name");
        if (depth == 0 && (is_keyword(word, "global") || is_keyword(word, "local")) && lexer_accept(lexer, ":")) {
            pattern.is_local = is_keyword(word, "local");
            continue;
        }
        if (is_keyword(word, "extern") && lexer_peek(lexer) == '"') {
            SymbolPattern inner = pattern;
            inner.is_cxx = parse_language_is_cxx(lexer);
            parse_patterns(lexer, script, inner, depth + 1);
        } else {
            add_pattern(script, pattern, word);
        }
        if (peek(lexer) != '}')
            lexer_expect(lexer, ";");
    }
}

static void parse_parents(Lexer *lexer, const VersionScript *script, VersionNode *node) {
    while (node->name && (is_word_character(peek(lexer), WORD_PATTERN) || lexer_peek(lexer) == '"')) {
        Str parent = lexer_word(lexer, WORD_PATTERN, "a version name").text;
        if (!text_map_get(&script->node_numbers, parent))
            lexer_fail(lexer, "version '%s' depends on '%.*s', which is not defined before it", node->name,
                       STR_ARGS(parent));
        PUSH(node->parents, arena_text(parent));
    }
}

static void parse_node(Lexer *lexer, VersionScript *script) {
    VersionNode node = {0};
    if (peek(lexer) != '{')
        node.name = arena_text(take_word(lexer, "a version name or '{'").text);
    if (script->nodes.count != 0 && (!node.name || !script->nodes.items[0].name))
        lexer_fail(lexer, "an anonymous version cannot be combined with other versions");
    if (node.name && text_map_get(&script->node_numbers, str_of(node.name)))
        lexer_fail(lexer, "duplicate version '%s'", node.name);

    parse_patterns(lexer, script, (SymbolPattern){.node = (uint32_t)script->nodes.count}, 0);
    parse_parents(lexer, script, &node);
    lexer_expect(lexer, ";");
    PUSH(script->nodes, node);
    if (node.name)
        *text_map_entry(&script->node_numbers, str_of(node.name)) = (uint32_t)script->nodes.count;
}

// A pattern may be both global and local in one node, where global wins, but not in two.
static void check_scopes(Lexer *lexer, const VersionScript *script) {
    if (lexer->error || script->nodes.count < 2)
        return;
    TextMap first_node[2][2][2] = {0}; // by is_cxx, is_glob and is_local: the node's index, plus 1
    FOR_EACH (pattern, script->patterns) {
        TextMap *scopes = first_node[pattern->is_cxx][pattern->is_glob];
        uint32_t other = text_map_get(&scopes[!pattern->is_local], pattern->text);
        if (other != 0 && other != pattern->node + 1) {
            lexer->line = pattern->line;
            lexer_fail(lexer, "'%.*s' is %s in version '%s' but %s in version '%s'", STR_ARGS(pattern->text),
                       pattern->is_local ? "global" : "local", script->nodes.items[other - 1].name,
                       pattern->is_local ? "local" : "global", script->nodes.items[pattern->node].name);
            return;
        }
        uint32_t *own = text_map_entry(&scopes[pattern->is_local], pattern->text);
        if (*own == 0)
            *own = pattern->node + 1;
    }
}

Error version_script_parse(const char *path, const char *text, VersionScript *script) {
    Lexer lexer = lexer_start(path, text);
    do
        parse_node(&lexer, script);
    while (peek(&lexer));
    check_scopes(&lexer, script);
    return lexer.error;
}

void version_script_parse_block(Lexer *lexer, VersionScript *script) {
    lexer_expect(lexer, "{");
    while (lexer_continues(lexer, "}"))
        parse_node(lexer, script);
    check_scopes(lexer, script);
}

static void ensure_anonymous_node(VersionScript *script) {
    if (script->nodes.count == 0)
        PUSH(script->nodes, (VersionNode){0});
}

Error dynamic_list_parse(const char *path, const char *text, VersionScript *script) {
    Lexer lexer = lexer_start(path, text);
    ensure_anonymous_node(script);
    do {
        parse_patterns(&lexer, script, (SymbolPattern){0}, 0);
        lexer_expect(&lexer, ";");
    } while (peek(&lexer));

    FOR_EACH (pattern, script->patterns) {
        if (pattern->is_local) {
            lexer.line = pattern->line;
            lexer_fail(&lexer, "a dynamic list cannot have local symbols");
        }
    }
    return lexer.error;
}

void dynamic_list_add(VersionScript *script, const char *pattern, bool is_cxx) {
    ensure_anonymous_node(script);
    add_pattern(script, (SymbolPattern){.is_cxx = is_cxx}, (Word){.text = str_of(pattern)});
}
