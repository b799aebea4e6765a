// The imports of all modules go in one table, and one pass over the exports in search order settles them.
#include "report/inspect/loader.h"

typedef struct {
    ModuleSymbol symbol;
    uint32_t user;
    uint32_t next; // of the same name, from 1
} Import;

typedef struct {
    VECTOR(Import) list;
    TextMap first; // by name, from 1
} Imports;

static Imports list_imports(const Process *process) {
    Imports imports = {0};
    for (uint32_t user = 0; user < process->modules.count; user++) {
        const Loaded *loaded = process->modules.items[user];
        for (uint32_t i = 0; is_usable(loaded) && i < loaded->module.symbols.count; i++) {
            ModuleSymbol symbol = module_symbol(&loaded->module, i);
            if (!symbol.is_import)
                continue;
            uint32_t *first = text_map_entry(&imports.first, str_of(symbol.name));
            PUSH(imports.list, (Import){symbol, user, *first});
            *first = (uint32_t)imports.list.count;
        }
    }
    return imports;
}

static bool satisfies(const ModuleSymbol *definition, const ModuleSymbol *import) {
    if (!import->version)
        return !definition->is_old_version || definition->has_first_version;
    return !definition->version || text_equal(definition->version, import->version);
}

// A program's copy of a variable serves every module but the program itself.
static void offer_definitions(const Loaded *loaded, uint32_t place, Imports *imports) {
    for (uint32_t i = 0; i < loaded->module.symbols.count; i++) {
        const ElfSymbol *entry = &loaded->module.symbols.items[i];
        if (entry->section == SHN_UNDEF || elf_symbol_binding(entry) == STB_LOCAL)
            continue;
        uint32_t next = text_map_get(&imports->first, str_of(loaded->module.symbols.names.data + entry->name));
        if (next == 0)
            continue;
        ModuleSymbol definition = module_symbol(&loaded->module, i);
        for (Import *import; next != 0; next = import->next) {
            import = &imports->list.items[next - 1];
            if (!import->symbol.library && import->user != place && satisfies(&definition, &import->symbol))
                import->symbol.library = loaded->name;
        }
    }
}

// By place: the set of the versions that the module defines.
static const TextMap *index_versions(const Process *process) {
    TextMap *versions = NEW_ARRAY(TextMap, process->modules.count);
    for (uint32_t place = 0; place < process->modules.count; place++)
        if (is_usable(process->modules.items[place]))
            FOR_EACH (version, process->modules.items[place]->module.dynamic.versions)
                if (*version)
                    *text_map_entry(&versions[place], str_of(*version)) = true;
    return versions;
}

// The loader lets a library that has no versions at all pass.
static void check_versions(Process *process, const TextMap *versions, const Loaded *user) {
    FOR_EACH (need, user->module.version_needs) {
        uint32_t place = text_map_get(&process->places, str_of(need->library));
        const Loaded *library = place ? process->modules.items[place - 1] : NULL;
        if (library && is_usable(library) && !need->is_weak && library->module.dynamic.versions.count != 0 &&
            !text_map_get(&versions[place - 1], str_of(need->name)))
            PUSH(process->missing, (Missing){NULL, need->name, need->library, user->name});
    }
}

void look_up_imports(Process *process, ModuleSymbols *own_imports) {
    Imports imports = list_imports(process);
    const TextMap *versions = index_versions(process);
    for (uint32_t place = 0; place < process->modules.count; place++) {
        const Loaded *loaded = process->modules.items[place];
        if (is_usable(loaded)) {
            offer_definitions(loaded, place, &imports);
            check_versions(process, versions, loaded);
        }
    }
    FOR_EACH (import, imports.list) {
        if (import->user == 0)
            PUSH(*own_imports, import->symbol);
        if (!import->symbol.library && !import->symbol.is_weak)
            PUSH(process->missing, (Missing){import->symbol.name, import->symbol.version, NULL,
                                             process->modules.items[import->user]->name});
    }
}
