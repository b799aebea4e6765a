// Version scripts and dynamic lists: lists of symbol patterns, matched with GNU ld's precedence.
#pragma once

#include "script_lexer.h"
#include "text_map.h"
#include "vector.h"

typedef struct {
    const char *name; // NULL for the anonymous node
    TextList parents;
} VersionNode;

typedef struct {
    Str text;
    uint32_t node;
    uint32_t line;
    bool is_local;
    bool is_glob;
    bool is_cxx; // matched against demangled names
} SymbolPattern;

// A zeroed script is empty. Either all its nodes have names, or there is one, without.
typedef struct {
    VECTOR(VersionNode) nodes;
    VECTOR(SymbolPattern) patterns;
    TextMap node_numbers; // by name: the index in `nodes`, plus 1
} VersionScript;

typedef struct PatternMatcher PatternMatcher;

// Both add to `script`. The cause starts with "PATH:LINE: ".
Error version_script_parse(const char *path, const char *text, VersionScript *script);
Error dynamic_list_parse(const char *path, const char *text, VersionScript *script);

// Reads the braces that follow VERSION in a linker script.
void version_script_parse_block(Lexer *lexer, VersionScript *script);

// Adds one name or glob to a dynamic list.
void dynamic_list_add(VersionScript *script, const char *pattern, bool is_cxx);

// NULL if the script has no patterns.
const PatternMatcher *pattern_matcher_build(const VersionScript *script);

// The pattern that decides what becomes of `name`, or NULL. `matcher` may be NULL. Any thread may call these.
// An exact name wins, the first node's; then a global glob, a local glob, a global "*" and a local "*", each the last
// node's.
const SymbolPattern *pattern_match(const PatternMatcher *matcher, Str name);

// The same among the patterns of one node, for a symbol that names its own version. Here any global pattern beats
// every local one.
const SymbolPattern *pattern_match_in_node(const PatternMatcher *matcher, uint32_t node, Str name);
