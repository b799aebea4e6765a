#include "report.h"

#include "json.h"
#include "text_map.h"

#include <stdlib.h>

enum { JSON_VERSION = 1 };

// A name that is left undefined or defined twice, and the members that need or define it.
typedef struct {
    Str name;
    Members members;
    bool is_strongly_needed;
} Name;

typedef VECTOR(Name) Names;

typedef struct {
    Names undefined, duplicates; // sorted
} Summary;

static const char *const kind_names[] = {
    [SYMBOL_DEFINED] = "strong",   [SYMBOL_WEAK] = "weak",           [SYMBOL_COMMON] = "common",
    [SYMBOL_UNDEFINED] = "strong", [SYMBOL_WEAK_UNDEFINED] = "weak",
};

static int compare_names(const void *left, const void *right) {
    return str_compare(((const Name *)left)->name, ((const Name *)right)->name);
}

// The entry of a name in `names`, which `table` numbers from 1.
static Name *entry_for(TextMap *table, Names *names, Str name) {
    uint32_t *number = text_map_entry(table, name);
    if (*number == 0) {
        PUSH(*names, (Name){.name = name});
        *number = (uint32_t)names->count;
    }
    return &names->items[*number - 1];
}

#define ONLY_WEAKLY UINT32_MAX

// Also fills `definers`: for each defined name, the first member that defines it strongly, from 1, or ONLY_WEAKLY.
static Names find_duplicates(Members members, TextMap *definers) {
    TextMap numbers = {0};
    Names duplicates = {0};
    for (uint32_t i = 0; i < members.count; i++) {
        FOR_EACH (symbol, members.items[i]->symbols.list) {
            if (!is_definition(symbol->kind))
                continue;
            uint32_t *first = text_map_entry(definers, symbol->name);
            if (*first == 0 || *first == ONLY_WEAKLY) {
                *first = symbol->kind == SYMBOL_DEFINED ? i + 1 : ONLY_WEAKLY;
            } else if (symbol->kind == SYMBOL_DEFINED) {
                Name *name = entry_for(&numbers, &duplicates, symbol->name);
                if (name->members.count == 0)
                    PUSH(name->members, members.items[*first - 1]);
                PUSH(name->members, members.items[i]);
            }
        }
    }
    SORT(duplicates, compare_names);
    return duplicates;
}

static Names find_undefined(Members members, const TextMap *definers) {
    TextMap numbers = {0};
    Names undefined = {0};
    FOR_EACH (member, members) {
        FOR_EACH (symbol, (*member)->symbols.list) {
            if (is_definition(symbol->kind) || text_map_get(definers, symbol->name))
                continue;
            Name *name = entry_for(&numbers, &undefined, symbol->name);
            name->is_strongly_needed |= symbol->kind == SYMBOL_UNDEFINED;
            PUSH(name->members, *member);
        }
    }
    SORT(undefined, compare_names);
    return undefined;
}

static void print_symbols(const Member *member, bool definitions) {
    FOR_EACH (symbol, member->symbols.list) {
        if (is_definition(symbol->kind) != definitions)
            continue;
        fputs_unlocked(definitions ? "  defines " : "  needs   ", stdout);
        fwrite_unlocked(symbol->name.data, 1, symbol->name.size, stdout);
        if (symbol->kind != SYMBOL_DEFINED && symbol->kind != SYMBOL_UNDEFINED)
            printf(" (%s)", kind_names[symbol->kind]);
        putchar_unlocked('\n');
    }
}

static void print_names(const char *heading, Names names, bool are_needed) {
    enum { MEMBERS_SHOWN = 3 };
    printf("\n%s: %zu\n", heading, names.count);
    FOR_EACH (name, names) {
        printf("  %.*s%s:", STR_ARGS(name->name), are_needed && !name->is_strongly_needed ? " (weak)" : "");
        for (size_t i = 0; i < min_u64(name->members.count, MEMBERS_SHOWN); i++)
            printf("%s %s", i == 0 ? "" : ",", name->members.items[i]->name);
        if (name->members.count > MEMBERS_SHOWN)
            printf(" and %zu more", name->members.count - MEMBERS_SHOWN);
        putchar('\n');
    }
}

static void print_text(Members members, const Summary *summary) {
    FOR_EACH (member, members) {
        printf("%s\n", (*member)->name);
        print_symbols(*member, true);
        print_symbols(*member, false);
    }
    print_names("Left undefined", summary->undefined, true);
    print_names("Defined more than once", summary->duplicates, false);
}

static void write_symbols(Json *json, const char *key, const Member *member, bool definitions) {
    json_begin_array(json, key);
    FOR_EACH (symbol, member->symbols.list) {
        if (is_definition(symbol->kind) != definitions)
            continue;
        json_begin_row(json, NULL);
        json_str(json, "name", symbol->name);
        json_text(json, "kind", kind_names[symbol->kind]);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_names(Json *json, const char *key, Names names, bool are_needed) {
    json_begin_array(json, key);
    FOR_EACH (name, names) {
        json_begin_row(json, NULL);
        json_str(json, "name", name->name);
        if (are_needed)
            json_text(json, "kind", name->is_strongly_needed ? "strong" : "weak");
        json_begin_array(json, "members");
        FOR_EACH (member, name->members)
            json_text(json, NULL, (*member)->name);
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
}

static void print_json(const char *archive, Members members, const Summary *summary) {
    Json json = {.stream = stdout};
    json_begin_object(&json, NULL);
    json_number(&json, "version", JSON_VERSION);
    json_text(&json, "archive", archive);
    json_begin_array(&json, "members");
    FOR_EACH (member, members) {
        json_begin_object(&json, NULL);
        json_text(&json, "name", (*member)->name);
        write_symbols(&json, "defines", *member, true);
        write_symbols(&json, "needs", *member, false);
        json_end_object(&json);
    }
    json_end_array(&json);
    write_names(&json, "undefined", summary->undefined, true);
    write_names(&json, "duplicates", summary->duplicates, false);
    json_end_object(&json);
}

void report_symbols(const Options *options, Members members) {
    scan_members_fully(members);
    TextMap definers = {0};
    Summary summary = {.duplicates = find_duplicates(members, &definers)};
    summary.undefined = find_undefined(members, &definers);
    if (options->prints_json)
        print_json(options->archive, members, &summary);
    else
        print_text(members, &summary);
}
