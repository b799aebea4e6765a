#include "report/trace.h"

#include "diag.h"
#include "report/requests.h"

#include <stdio.h>

static void trace_member(const Link *link, const Unit *unit) {
    if (link->options->report.trace > 1 && unit->member.size != 0)
        printf("(%s)%.*s\n", unit->path, STR_ARGS(unit->member));
}

static void trace_files(const Link *link) {
    FOR_EACH (path, link->inputs->paths)
        puts(*path);
    Link earlier = link_before_lto(link);
    FOR_EACH (object, earlier.resolution->objects)
        if (object->unit->kind == UNIT_IR)
            trace_member(link, object->unit);
    FOR_EACH (object, link->resolution->objects)
        trace_member(link, object->unit);
}

static void trace_unit(const Unit *unit, const bool *is_traced) {
    for (uint32_t i = unit->symbols.first_global; i < unit->symbols.count; i++) {
        const Mention *mention = unit_mention(unit, i);
        if (is_traced[mention->name] && mention->role != ROLE_NONE)
            diag_note("%s: %s %s", unit_name(unit),
                      mention->role <= ROLE_USES_VERSION ? "reference to" : "definition of", unit_symbol_name(unit, i));
    }
}

static void trace_symbols(const Link *link) {
    const Resolution *resolution = link->resolution;
    bool *is_traced = NEW_ARRAY(bool, intern_limit(resolution->names));
    FOR_EACH (name, link->options->report.traced_symbols)
        is_traced[intern_find(resolution->names, str_of(*name))] = true;
    FOR_EACH (object, link_before_lto(link).resolution->objects)
        trace_unit(object->unit, is_traced);
    // What LTO compiled, and the members that this brought in.
    FOR_EACH (object, resolution->objects)
        if (link->resolution_before_lto && !object->unit->is_pinned && object->unit->kind == UNIT_OBJECT)
            trace_unit(object->unit, is_traced);
    FOR_EACH (library, resolution->libraries)
        if (library->state != LIBRARY_UNUSED)
            trace_unit(library->unit, is_traced);
}

void print_traces(const Link *link) {
    if (link->options->report.trace != 0)
        trace_files(link);
    if (link->options->report.traced_symbols.count != 0)
        trace_symbols(link);
}
