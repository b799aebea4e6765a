#include "relocatable/relocatable.h"

#include "diag.h"
#include "layout/addresses.h"
#include "layout/blank_space.h"
#include "lto/claims.h"
#include "relocatable/object_plan.h"
#include "relocatable/significance.h"
#include "report/reports.h"
#include "report/symbol_errors.h"
#include "report/timing.h"

// Nothing is exported and there is no entry point, so garbage collection needs a root to be named.
static void check_roots(const Link *link) {
    const ObjectBindings *named = &link->bindings->of[OPTIONS_OBJECT];
    const ElfSymbols *symbols = &object_unit(link->resolution, OPTIONS_OBJECT)->symbols;
    for (uint32_t i = symbols->first_global; i < symbols->count; i++)
        if (!(link->bindings->symbols[named->ids[i]].flags & BINDING_EXTERNAL))
            return;
    if (!link->options->layout.gc_keep_exported)
        diag_fatal("-r with --gc-sections would drop everything\n  name a defined symbol with -e or -u, or pass "
                   "--gc-keep-exported");
}

static void drop_ir(const Link *link, size_t object) {
    FOR_EACH (section, link->sections->of[object])
        if (starts_with(section_name(link, section), ".gnu.lto_"))
            drop_section(section);
}

// From a file with intermediate code, a later link takes nothing else. So that goes on only if every object has it.
static void keep_ir_whole(const Link *link) {
    const Unit *ordinary = NULL;
    for (size_t object = 0; !ordinary && object < link->resolution->objects.count; object++)
        if (!object_unit(link->resolution, object)->passes_ir_on && link->sections->of[object].loaded_size != 0)
            ordinary = object_unit(link->resolution, object);
    for (size_t object = 0; ordinary && object < link->resolution->objects.count; object++) {
        const Unit *unit = object_unit(link->resolution, object);
        if (unit->passes_ir_on && lto_has_machine_code(unit))
            drop_ir(link, object);
        else if (unit->passes_ir_on)
            diag_fatal(
                "%s holds only gcc's intermediate code for LTO, and a later link would then lose the code of %s\n"
                "  link through `gcc -r`, or compile with -ffat-lto-objects",
                unit_name(unit), unit_name(ordinary));
    }
}

// A common symbol has no place until -d, or the final link, gives it one.
static void check_assignments(const Link *link) {
    FOR_EACH (symbol, link->linker_symbols->list) {
        const Symbol *anchor = symbol->anchor_name ? find_operand(link->resolution, symbol->anchor_name) : NULL;
        if (anchor && anchor->rank == RANK_COMMON && !link->options->symbols.define_commons)
            diag_fatal("%s: %s is a common symbol, which has no address with -r\n  pass -d", symbol->assignment->origin,
                       symbol->anchor_name);
    }
}

// Only a map needs the members of each section in a list.
static const Layout *layout_for_map(const Link *link, const Combined *combined) {
    Layout *layout = NEW(Layout);
    layout->outputs = NEW_ARRAY(OutputSection, combined->sections.count);
    VECTOR(InputSection *) *members = arena_alloc(combined->sections.count, sizeof *members);
    for (size_t object = 0; object < link->resolution->objects.count; object++) {
        const ObjectSections *sections = &link->sections->of[object];
        for (uint32_t i = 0; i < sections->count; i++)
            if (combined->of[object].contributions[i].name)
                PUSH(members[sections->items[i].output], &sections->items[i]);
    }
    for (uint32_t output = 0; output < combined->sections.count; output++) {
        const CombinedSection *section = &combined->sections.items[output];
        layout->outputs[output] = (OutputSection){
            section->name, {.size = section->size}, {members[output].items, members[output].count}, .is_present = true};
        PUSH(layout->order, output);
    }
    return layout;
}

void link_relocatable(const Link *link, LinkerSymbols *linker_symbols) {
    check_required_symbols(link);
    if (link->options->layout.gc_sections)
        check_roots(link);
    check_assignments(link);
    keep_ir_whole(link);
    ObjectPlan plan = {link, combine_sections(link)};
    evaluate_assignments(link, linker_symbols);
    check_assertions(link);
    phase_done("layout");
    plan.symbols = plan_kept_symbols(link, plan.combined);
    plan.significant_addresses = merge_significant_addresses(link, plan.symbols);
    phase_done("symbol table");
    plan_object_image(&plan);
    check_blank_space(link, plan.file_size);
    phase_done("section table");

    Link mapped = *link;
    mapped.layout = link->options->report.map ? layout_for_map(link, plan.combined) : NULL;
    StagedReports reports = stage_reports(&mapped);
    write_object(&plan);
    publish_reports(&reports);
}
