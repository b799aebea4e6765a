#include "report/symbol_errors.h"

#include "diag.h"
#include "report/undefined.h"
#include "resolve/bindings.h"

static void report_link_warnings(const Link *link, const Unit *carrier, const LinkWarnings *warnings) {
    FOR_EACH (warning, *warnings) {
        const Symbol *symbol = warning->symbol ? find_symbol(link->resolution, warning->symbol) : NULL;
        const Unit *user = carrier;
        if (warning->symbol) {
            if (!symbol || !(symbol->flags & SYMBOL_USED_BY_OBJECT) || symbol->rank == RANK_UNDEFINED ||
                defining_unit(link->resolution, symbol) != carrier)
                continue;
            user = object_unit(link->resolution, symbol->user.unit);
        }
        if (user->kind != UNIT_LIBRARY)
            diag_warning("%s: %.*s", unit_name(user), (int)warning->text.size, (const char *)warning->text.data);
    }
}

static void report_all_link_warnings(const Link *link) {
    const Resolution *resolution = link->resolution;
    for (size_t i = 0; i < resolution->objects.count; i++)
        report_link_warnings(link, object_unit(resolution, i), &link->sections->of[i].warnings);
    FOR_EACH (library, resolution->libraries) {
        LinkWarnings warnings = {0};
        for (uint32_t i = 1; library->state == LIBRARY_NEEDED && i < library->unit->elf.section_count; i++)
            read_link_warning(library->unit, i, &warnings);
        report_link_warnings(link, library->unit, &warnings);
    }
}

static bool is_defined(const Link *link, const char *name) {
    const Symbol *symbol = find_symbol(link->resolution, name);
    return symbol && is_defined_here(symbol);
}

static void check_version_names(const Link *link) {
    const VersionScript *script = &link->options->symbols.version_script;
    FOR_EACH (pattern, script->patterns) {
        if (pattern->is_glob || pattern->is_local || pattern->is_cxx)
            continue;
        const char *name = arena_text(pattern->text), *version = script->nodes.items[pattern->node].name;
        if (!is_defined(link, name) && !(version && is_defined(link, arena_format("%s@%s", name, version))))
            diag_error("the version script names %s, which is not defined", name);
    }
}

static void warn_of_executable_stack(const Link *link) {
    const Options *options = link->options;
    if (options->layout.executable_stack == ON && options->report.warn_executable_stack == ON)
        diag_warning("the stack is executable, because of -z execstack");
    if (options->layout.executable_stack != UNSET || options->report.warn_executable_stack == OFF)
        return;
    for (size_t i = 0; i < link->resolution->objects.count; i++) {
        if (link->sections->of[i].wants_executable_stack) {
            diag_warning("%s: requires an executable stack, because its .note.GNU-stack is executable",
                         unit_name(object_unit(link->resolution, i)));
            return;
        }
    }
}

void check_required_symbols(const Link *link) {
    FOR_EACH (name, link->options->symbols.required) {
        const Symbol *symbol = find_symbol(link->resolution, *name);
        if (!symbol || symbol->rank == RANK_UNDEFINED)
            diag_error("undefined symbol: %s\n  required by --require-defined", *name);
    }
}

void report_symbol_faults(const Link *link) {
    report_all_link_warnings(link);
    warn_of_executable_stack(link);
    report_undefined_in_objects(link);
    report_undefined_in_libraries(link);
    check_required_symbols(link);
    if (link->options->symbols.check_version_names)
        check_version_names(link);
}
