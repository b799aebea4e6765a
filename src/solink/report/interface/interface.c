#include "report/interface/interface.h"

#include "resolve/exports.h"
#include "sort.h"
#include "synthetic/dynamic_symbols.h"

#include <stdlib.h>

ExportKind export_kind_of(unsigned symbol_type) {
    switch (symbol_type) {
    case STT_FUNC:
    case STT_GNU_IFUNC:
        return EXPORT_FUNCTION;
    case STT_OBJECT:
    case STT_COMMON:
        return EXPORT_DATA;
    case STT_TLS:
        return EXPORT_TLS;
    default:
        return EXPORT_UNTYPED;
    }
}

const char *export_kind_name(ExportKind kind) {
    static const char names[EXPORT_KIND_COUNT][9] = {"function", "data", "tls", "untyped"};
    return names[kind];
}

static Export describe_export(const Link *link, const DynamicSymbol *symbol) {
    const Binding *binding = &link->bindings->symbols[symbol->source];
    unsigned version = binding->version & ~ELF_VERSION_HIDDEN;
    Export export = {{symbol->name, symbol->name_size}, "", .kind = export_kind_of(binding->type)};
    if (version >= FIRST_NAMED_VERSION) {
        export.version = link->bindings->exports->versions.items[version - FIRST_NAMED_VERSION].name;
        export.is_old_version = binding->version & ELF_VERSION_HIDDEN;
    }
    if (has_size(export.kind))
        export.size = entry_symbol(link->resolution, binding->entry)->size;
    return export;
}

// The start files of every library ask for these, weakly.
static bool is_start_file_hook(const char *name) {
    return text_equal(name, "__gmon_start__") || text_equal(name, "__cxa_finalize") ||
           text_equal(name, "_ITM_registerTMCloneTable") || text_equal(name, "_ITM_deregisterTMCloneTable");
}

static void add_symbol(const Link *link, const DynamicSymbol *symbol, Interface *interface) {
    const Binding *binding = &link->bindings->symbols[symbol->source];
    if (binding->flags & BINDING_EXPORTED) {
        PUSH(interface->exports, describe_export(link, symbol));
    } else if (link->resolution->symbols[binding->name].rank == RANK_UNDEFINED) {
        const char *name = arena_text((Str){symbol->name, symbol->name_size});
        if (!is_start_file_hook(name))
            PUSH(interface->expected, name);
    }
}

Interface interface_of_link(const Link *link) {
    Interface interface = {link->options->dynamic.soname ? link->options->dynamic.soname : ""};
    FOR_EACH (library, link->resolution->libraries)
        if (library->state == LIBRARY_NEEDED)
            PUSH(interface.needed, library->unit->library.soname);
    FOR_EACH (version, link->bindings->exports->versions)
        PUSH(interface.versions, version->name);
    FOR_EACH (symbol, *link->dynamic_symbols)
        if (symbol->kind == DYNAMIC_SYMBOL_OWN)
            add_symbol(link, symbol, &interface);
    interface_sort(&interface);
    return interface;
}

static int compare_texts(const void *left, const void *right) {
    return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

static int compare_exports(const void *left, const void *right) {
    const Export *a = left, *b = right;
    int order = str_compare(a->name, b->name);
    return order != 0 ? order : strverscmp(a->version, b->version);
}

void interface_sort(Interface *interface) {
    SORT(interface->needed, compare_texts);
    SORT(interface->versions, compare_texts);
    SORT(interface->expected, compare_texts);
    SORT(interface->exports, compare_exports);
}

ExportRun interface_find(const Interface *interface, Str name) {
    const Export *exports = interface->exports.items;
    size_t begin = FIRST_WHERE(i, interface->exports.count, str_compare(exports[i].name, name) >= 0), end = begin;
    while (end < interface->exports.count && str_equal(exports[end].name, name))
        end++;
    return (ExportRun){begin == end ? NULL : exports + begin, end - begin};
}

static bool lists_equal(const TextList *a, const TextList *b) {
    bool is_equal = a->count == b->count;
    for (size_t i = 0; is_equal && i < a->count; i++)
        is_equal = text_equal(a->items[i], b->items[i]);
    return is_equal;
}

bool interfaces_equal(const Interface *a, const Interface *b) {
    bool is_equal = text_equal(a->soname, b->soname) && lists_equal(&a->needed, &b->needed) &&
                    lists_equal(&a->versions, &b->versions) && lists_equal(&a->expected, &b->expected) &&
                    a->exports.count == b->exports.count;
    for (size_t i = 0; is_equal && i < a->exports.count; i++) {
        const Export *x = &a->exports.items[i], *y = &b->exports.items[i];
        is_equal = compare_exports(x, y) == 0 && x->is_old_version == y->is_old_version && x->kind == y->kind &&
                   x->size == y->size;
    }
    return is_equal;
}
