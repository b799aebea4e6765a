// Finds the pattern that decides a name without trying each. Exact names are in a hash table. A glob is filed in a
// trie under one of its literal parts, and tried only on names that hold that part.
#include "demangle.h"
#include "version_script.h"
#include "wildcard.h"

#include <stdlib.h>

#define ANY_NODE UINT32_MAX

enum { CROWD = 8 }; // up to this many globs may as well share a literal part

// Patterns are chained by number: the index in the script, plus 1. 0 ends a chain.
typedef uint32_t PatternNumber;

// The trie is a hash table of edges. A vertex is named by the index of the edge that leads to it, plus 1; the root is
// 0.
typedef struct {
    uint32_t parent;
    PatternNumber globs; // those whose literal part ends here
    uint8_t byte;
    bool is_used;
} Edge;

typedef struct {
    Edge *edges;
    unsigned bits; // the table has 2^bits edges
    PatternNumber globs_without_literal;
    bool starts_with[256];
} Trie;

// The patterns of one language.
typedef struct {
    TextMap exact;
    Trie at_start; // globs that begin with their literal part
    Trie anywhere;
    uint64_t highest_rank; // 0 if there are no patterns
} PatternIndex;

struct PatternMatcher {
    const SymbolPattern *patterns;
    PatternNumber *next_in_chain;
    PatternIndex plain, demangled;
    // A "*" is in neither index, as every node may have one. These are the best of all, and of each node.
    const SymbolPattern *star, **star_of_node;
};

typedef struct {
    const PatternMatcher *matcher;
    uint32_t node;
    const SymbolPattern *best;
    uint64_t best_rank;
} Search;

static bool matches_everything(const SymbolPattern *pattern) {
    return pattern->is_glob && str_equal(pattern->text, STR("*"));
}

// Of the patterns that match, the one of highest rank wins. Ranks are above 0.
static uint64_t rank_in_script(const SymbolPattern *pattern) {
    uint64_t is_global = !pattern->is_local;
    if (!pattern->is_glob)
        return (uint64_t)3 << 33 | (uint64_t)(UINT32_MAX - pattern->node) << 1 | is_global;
    return (uint64_t)(matches_everything(pattern) ? 1 : 2) << 33 | is_global << 32 | pattern->node;
}

static uint64_t rank_in_node(const SymbolPattern *pattern) {
    return (pattern->is_local ? 1 : 3) + !pattern->is_glob;
}

static uint64_t rank_of(const SymbolPattern *pattern, uint32_t node) {
    if (!pattern)
        return 0;
    return node == ANY_NODE ? rank_in_script(pattern) : rank_in_node(pattern);
}

// The edge that leaves `parent` by `byte`, or the unused one where it belongs.
static Edge *find_edge(const Trie *trie, uint32_t parent, uint8_t byte) {
    size_t mask = ((size_t)1 << trie->bits) - 1;
    for (size_t i = ((uint64_t)parent << 8 | byte) * 0x9e3779b97f4a7c15 >> (64 - trie->bits);; i++) {
        Edge *edge = &trie->edges[i & mask];
        if (!edge->is_used || (edge->parent == parent && edge->byte == byte))
            return edge;
    }
}

static uint32_t vertex_after(const Trie *trie, const Edge *edge) {
    return (uint32_t)(edge - trie->edges) + 1;
}

static void reserve_edges(Trie *trie, size_t count) {
    if (count == 0)
        return;
    trie->bits = log2_up(count * 2);
    trie->edges = NEW_ARRAY(Edge, (size_t)1 << trie->bits);
}

// Returns the head of the chain for `literal`.
static PatternNumber *trie_entry(Trie *trie, Str literal) {
    PatternNumber *chain = &trie->globs_without_literal;
    uint32_t vertex = 0;
    for (size_t i = 0; i < literal.size; i++) {
        uint8_t byte = (uint8_t)literal.data[i];
        Edge *edge = find_edge(trie, vertex, byte);
        *edge = (Edge){.parent = vertex, .globs = edge->globs, .byte = byte, .is_used = true};
        trie->starts_with[byte] |= i == 0;
        vertex = vertex_after(trie, edge);
        chain = &edge->globs;
    }
    return chain;
}

static TextMap count_literals(const VersionScript *script) {
    TextMap counts = {0};
    FOR_EACH (pattern, script->patterns)
        for (size_t at = 0; pattern->is_glob && at < pattern->text.size;)
            ++*text_map_entry(&counts, wildcard_next_literal(pattern->text, &at));
    return counts;
}

// The longest part that no crowd of globs shares, or else the one that fewest do.
static Str choose_literal(Str glob, const TextMap *counts) {
    Str best = {glob.data, 0}, literal;
    uint64_t best_count = UINT64_MAX;
    for (size_t at = 0; (literal = wildcard_next_literal(glob, &at)).size != 0;) {
        uint64_t count = max_u64(text_map_get(counts, literal), CROWD);
        if (count < best_count || (count == best_count && literal.size > best.size)) {
            best = literal;
            best_count = count;
        }
    }
    return best;
}

static void reserve_index(PatternIndex *index, const VersionScript *script, bool is_cxx, const TextMap *counts) {
    size_t names = 0, bytes_at_start = 0, bytes_anywhere = 0;
    FOR_EACH (pattern, script->patterns) {
        if (pattern->is_cxx != is_cxx)
            continue;
        if (pattern->is_glob) {
            Str literal = choose_literal(pattern->text, counts);
            *(literal.data == pattern->text.data ? &bytes_at_start : &bytes_anywhere) += literal.size;
        } else {
            names++;
        }
    }
    text_map_reserve(&index->exact, names);
    reserve_edges(&index->at_start, bytes_at_start);
    reserve_edges(&index->anywhere, bytes_anywhere);
}

static PatternNumber *chain_for(PatternIndex *index, const SymbolPattern *pattern, const TextMap *counts) {
    if (!pattern->is_glob)
        return text_map_entry(&index->exact, pattern->text);
    Str literal = choose_literal(pattern->text, counts);
    return trie_entry(literal.data == pattern->text.data ? &index->at_start : &index->anywhere, literal);
}

static void keep_better(const SymbolPattern **best, const SymbolPattern *pattern, uint32_t node) {
    if (rank_of(pattern, node) > rank_of(*best, node))
        *best = pattern;
}

const PatternMatcher *pattern_matcher_build(const VersionScript *script) {
    if (script->patterns.count == 0)
        return NULL;
    PatternMatcher *matcher = NEW(PatternMatcher);
    matcher->patterns = script->patterns.items;
    matcher->next_in_chain = NEW_ARRAY(PatternNumber, script->patterns.count);
    matcher->star_of_node = NEW_ARRAY(const SymbolPattern *, script->nodes.count);
    TextMap counts = count_literals(script);
    reserve_index(&matcher->plain, script, false, &counts);
    reserve_index(&matcher->demangled, script, true, &counts);
    for (uint32_t i = 0; i < script->patterns.count; i++) {
        const SymbolPattern *pattern = &matcher->patterns[i];
        if (matches_everything(pattern)) {
            keep_better(&matcher->star, pattern, ANY_NODE);
            keep_better(&matcher->star_of_node[pattern->node], pattern, pattern->node);
            continue;
        }
        PatternIndex *index = pattern->is_cxx ? &matcher->demangled : &matcher->plain;
        PatternNumber *chain = chain_for(index, pattern, &counts);
        matcher->next_in_chain[i] = *chain;
        *chain = i + 1;
        index->highest_rank = max_u64(index->highest_rank, rank_in_script(pattern));
    }
    return matcher;
}

static void try_chain(Search *search, PatternNumber number, Str name) {
    for (; number != 0; number = search->matcher->next_in_chain[number - 1]) {
        const SymbolPattern *pattern = &search->matcher->patterns[number - 1];
        if (search->node != ANY_NODE && search->node != pattern->node)
            continue;
        uint64_t rank = rank_of(pattern, search->node);
        if (rank > search->best_rank && (!pattern->is_glob || wildcard_matches(pattern->text, name))) {
            search->best = pattern;
            search->best_rank = rank;
        }
    }
}

// Tries the globs whose literal part stands in `name` at `start`.
static inline void try_trie(Search *search, const Trie *trie, Str name, size_t start) {
    if (start == name.size || !trie->starts_with[(uint8_t)name.data[start]])
        return;
    uint32_t vertex = 0;
    for (size_t i = start; i < name.size; i++) {
        const Edge *edge = find_edge(trie, vertex, (uint8_t)name.data[i]);
        if (!edge->is_used)
            return;
        if (edge->globs != 0)
            try_chain(search, edge->globs, name);
        vertex = vertex_after(trie, edge);
    }
}

static void try_index(Search *search, const PatternIndex *index, Str name) {
    try_chain(search, text_map_get(&index->exact, name), name);
    if (search->node == ANY_NODE && search->best && !search->best->is_glob)
        return;
    try_trie(search, &index->at_start, name, 0);
    for (size_t start = 0; index->anywhere.edges && start < name.size; start++)
        try_trie(search, &index->anywhere, name, start);
    try_chain(search, index->at_start.globs_without_literal, name);
}

const SymbolPattern *pattern_match_in_node(const PatternMatcher *matcher, uint32_t node, Str name) {
    if (!matcher)
        return NULL;
    const SymbolPattern *star = node == ANY_NODE ? matcher->star : matcher->star_of_node[node];
    Search search = {matcher, node, star, rank_of(star, node)};
    try_index(&search, &matcher->plain, name);
    if (matcher->demangled.highest_rank > search.best_rank) {
        // As in GNU ld, a name that is not mangled meets the C++ patterns as it is.
        char *demangled = demangle_to_heap(name);
        try_index(&search, &matcher->demangled, demangled ? str_of(demangled) : name);
        free(demangled);
    }
    return search.best;
}

const SymbolPattern *pattern_match(const PatternMatcher *matcher, Str name) {
    return pattern_match_in_node(matcher, ANY_NODE, name);
}
