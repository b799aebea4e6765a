#include "resolve/exports.h"

#include "diag.h"

enum { MOST_VERSIONS = 0x7000 };

// The version in NAME@VERSION or NAME@@VERSION.
static const char *own_version(const Resolution *resolution, SymbolEntry entry, bool *is_default) {
    const char *at = strchr(unit_symbol_name(object_unit(resolution, entry.unit), entry.index), '@');
    *is_default = at[1] == '@';
    return at + 1 + *is_default;
}

static int find_version(const Exports *exports, const char *name) {
    return (int)text_map_get(&exports->version_places, str_of(name)) - 1;
}

static void add_version(Exports *exports, VersionNode node) {
    PUSH(exports->versions, node);
    uint32_t *place = text_map_entry(&exports->version_places, str_of(node.name));
    *place = *place ? *place : (uint32_t)exports->versions.count;
}

// Lists each name's definitions of the form NAME@VERSION.
static void chain_old_versions(const Resolution *resolution, Exports *exports) {
    exports->next_old_version = NEW_ARRAY(uint32_t, resolution->versioned_definitions.count);
    for (uint32_t i = 0; i < resolution->versioned_definitions.count; i++) {
        SymbolEntry entry = resolution->versioned_definitions.items[i];
        Str name = name_text(resolution, unit_mention(object_unit(resolution, entry.unit), entry.index)->name);
        const char *at = memchr(name.data, '@', name.size);
        if (!at)
            continue;
        uint32_t *first = text_map_entry(&exports->first_old_version, (Str){name.data, (size_t)(at - name.data)});
        exports->next_old_version[i] = *first;
        *first = i + 1;
    }
}

// A library must declare its versions in a script. A program need not.
static void add_undeclared_versions(const Link *link, Exports *exports) {
    FOR_EACH (entry, link->resolution->versioned_definitions) {
        bool is_default;
        const char *version = own_version(link->resolution, *entry, &is_default);
        const Unit *unit = object_unit(link->resolution, entry->unit);
        const Symbol *symbol = &link->resolution->symbols[unit_mention(unit, entry->index)->name];
        if (*version == '\0' || find_version(exports, version) >= 0)
            continue;
        if (link->options->kind == OUTPUT_SHARED)
            diag_error("%s: version node not found for symbol %s\n  declare %s in a version script", unit_name(unit),
                       unit_symbol_name(unit, entry->index), version);
        else if (link->options->symbols.export_dynamic ||
                 (symbol->flags & (SYMBOL_USED_BY_LIBRARY | SYMBOL_SHARED_WITH_LIBRARY)))
            add_version(exports, (VersionNode){.name = version});
    }
}

const Exports *exports_prepare(const Link *link) {
    const Options *options = link->options;
    Exports *exports = NEW(Exports);
    exports->default_version = VER_NDX_GLOBAL;
    FOR_EACH (node, options->symbols.version_script.nodes)
        if (node->name)
            add_version(exports, *node);
    if (options->symbols.default_version) {
        exports->default_version = (uint16_t)(FIRST_NAMED_VERSION + exports->versions.count);
        add_version(exports, (VersionNode){.name = options->dynamic.soname ? options->dynamic.soname
                                                                           : base_name(options->output)});
    }
    add_undeclared_versions(link, exports);
    chain_old_versions(link->resolution, exports);
    if (exports->versions.count > MOST_VERSIONS)
        diag_fatal("too many versions: the limit is %d", MOST_VERSIONS);
    exports->version_script = pattern_matcher_build(&options->symbols.version_script);
    exports->dynamic_list = pattern_matcher_build(&options->symbols.dynamic_list);
    exports->export_list = pattern_matcher_build(&options->symbols.export_list);
    return exports;
}

// The result is VER_NDX_LOCAL if the script hides the symbol.
static COLD uint16_t version_in_name(const Link *link, const Exports *exports, const Binding *binding) {
    bool is_default;
    int node = find_version(exports, own_version(link->resolution, binding->entry, &is_default));
    uint16_t hidden = is_default ? 0 : ELF_VERSION_HIDDEN;
    if (node < 0)
        return VER_NDX_GLOBAL | hidden;
    Str name = name_text(link->resolution, binding->name);
    const char *at = memchr(name.data, '@', name.size);
    name.size = at ? (size_t)(at - name.data) : name.size;
    const SymbolPattern *pattern = (size_t)node < link->options->symbols.version_script.nodes.count
                                       ? pattern_match_in_node(exports->version_script, (uint32_t)node, name)
                                       : NULL;
    if (pattern && pattern->is_local && !link->options->symbols.export_dynamic)
        return VER_NDX_LOCAL;
    return (uint16_t)(FIRST_NAMED_VERSION + node) | hidden;
}

// `.symver name, name@VERSION` leaves the plain name in the object too. That is not exported beside the versioned one
// if it is the same thing, or would get the same version.
static COLD bool is_superseded(const Link *link, const Exports *exports, const Binding *binding, uint16_t version) {
    const Resolution *resolution = link->resolution;
    Str name = name_text(resolution, binding->name);
    const ElfSymbol *plain = entry_symbol(resolution, binding->entry);
    for (uint32_t place = text_map_get(&exports->first_old_version, name); place != 0;
         place = exports->next_old_version[place - 1]) {
        SymbolEntry twin = resolution->versioned_definitions.items[place - 1];
        const ElfSymbol *versioned = entry_symbol(resolution, twin);
        bool is_default;
        int node = find_version(exports, own_version(resolution, twin, &is_default));
        if (node >= 0 && (version == FIRST_NAMED_VERSION + node ||
                          (twin.unit == binding->entry.unit && versioned->section == plain->section &&
                           versioned->value == plain->value)))
            return true;
    }
    return false;
}

static uint16_t choose_version(const Link *link, const Exports *exports, const Symbol *symbol, const Binding *binding) {
    if (UNLIKELY(unit_mention(object_unit(link->resolution, binding->entry.unit), binding->entry.index)->has_version))
        return version_in_name(link, exports, binding);
    uint16_t version = exports->default_version;
    const SymbolPattern *pattern =
        exports->version_script ? pattern_match(exports->version_script, name_text(link->resolution, binding->name))
                                : NULL;
    if (pattern && pattern->is_local)
        return VER_NDX_LOCAL;
    if (pattern && link->options->symbols.version_script.nodes.items[pattern->node].name)
        version = (uint16_t)(FIRST_NAMED_VERSION + pattern->node);
    if (UNLIKELY(symbol->flags & SYMBOL_HAS_OLD_VERSION) && is_superseded(link, exports, binding, version))
        return VER_NDX_LOCAL;
    return version;
}

static bool is_listed(const Link *link, const Exports *exports, const Binding *binding) {
    if (link->options->symbols.dynamic_list_data && binding->type == STT_OBJECT)
        return true;
    if (!exports->dynamic_list && !exports->export_list)
        return false;
    Str name = name_text(link->resolution, binding->name);
    return pattern_match(exports->dynamic_list, name) || pattern_match(exports->export_list, name);
}

// To GNU ld, -Bsymbolic-functions covers whatever is not a variable of the ordinary kind.
static bool binds_to_itself(const Link *link, const Binding *binding) {
    const SymbolOptions *options = &link->options->symbols;
    if (options->symbolic == SYMBOLIC_NONE && !options->has_dynamic_list && !options->dynamic_list_data)
        return false;
    unsigned strength = elf_symbol_binding(entry_symbol(link->resolution, binding->entry));
    bool is_weak = strength == STB_WEAK, is_function = binding->type != STT_OBJECT;
    if (strength == STB_GNU_UNIQUE)
        return false;
    switch (options->symbolic) {
    case SYMBOLIC_NON_WEAK_FUNCTIONS:
        return is_function && !is_weak;
    case SYMBOLIC_FUNCTIONS:
        return is_function;
    case SYMBOLIC_NON_WEAK:
        return !is_weak;
    default:
        return true;
    }
}

bool decide_export(const Link *link, const Exports *exports, Binding *binding) {
    const Symbol *symbol = &link->resolution->symbols[binding->name];
    bool is_visible = symbol->visibility == STV_DEFAULT || symbol->visibility == STV_PROTECTED;
    binding->version = is_visible ? choose_version(link, exports, symbol, binding) : VER_NDX_LOCAL;
    if (binding->version == VER_NDX_LOCAL) {
        binding->flags |= BINDING_HIDDEN;
        return false;
    }
    if (link->options->kind == OUTPUT_SHARED) {
        binding->flags |= BINDING_EXPORTED;
        return symbol->visibility == STV_DEFAULT &&
               (!binds_to_itself(link, binding) || is_listed(link, exports, binding));
    }
    // A program exports what its libraries use, and what it overrides in them.
    if (link->resolution->is_dynamic &&
        (link->options->symbols.export_dynamic ||
         (symbol->flags & (SYMBOL_USED_BY_LIBRARY | SYMBOL_SHARED_WITH_LIBRARY)) || is_listed(link, exports, binding)))
        binding->flags |= BINDING_EXPORTED;
    return false;
}

ReportLevel undefined_report_level(const Link *link, uint32_t name) {
    Str text = name_text(link->resolution, name);
    // The loader could satisfy neither a hidden symbol nor a version that no library is known to have.
    if (link->resolution->symbols[name].visibility != STV_DEFAULT || memchr(text.data, '@', text.size))
        return REPORT_ERROR;
    return link->resolution->symbols[name].flags & SYMBOL_MAY_STAY_UNDEFINED
               ? REPORT_NONE
               : link->options->symbols.undefined_in_objects;
}
