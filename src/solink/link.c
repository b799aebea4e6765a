// The whole link, phase by phase. Each header says what holds after its phase.
#include "link.h"

#include "diag.h"
#include "input/runtime.h"
#include "layout/addresses.h"
#include "layout/thunks.h"
#include "lto/lto.h"
#include "output/compression.h"
#include "output/writer.h"
#include "relocatable/emitted.h"
#include "relocatable/relocatable.h"
#include "report/reports.h"
#include "report/symbol_errors.h"
#include "report/timing.h"
#include "report/trace.h"
#include "report/why.h"
#include "scan/folding.h"
#include "scan/frames.h"
#include "scan/liveness.h"
#include "synthetic/copies.h"
#include "synthetic/dynamic_relocations.h"
#include "synthetic/dynamic_symbols.h"
#include "synthetic/properties.h"
#include "synthetic/symbol_table.h"
#include "synthetic/versions.h"

// What a later phase completes; every other result is const from birth.
typedef struct {
    Inputs *inputs;
    Resolution *resolution;
    LinkerSymbols *linker_symbols;
    Bindings *bindings;
    Frames *frames;
    Slots *slots;
} Unfinished;

static void use_resolution(Link *link, Unfinished *open, Options *options, Resolution *resolution) {
    if (runtime_supply(open->inputs, options, resolution))
        resolution = resolve(open->inputs, options);
    link->resolution = open->resolution = resolution;
}

static void choose_inputs(Link *link, Unfinished *open, Options *options) {
    link->inputs = open->inputs = inputs_load(options);
    link->target = link->inputs->target;
    phase_done("load");
    use_resolution(link, open, options, resolve(open->inputs, options));
    if (lto_is_pending()) {
        link->resolution_before_lto = link->resolution;
        use_resolution(link, open, options, lto_compile(link, open->inputs, options));
    }
    print_traces(link);
    explain_inputs(link);
    report_clashes(link);
    diag_checkpoint();
    phase_done("resolve");
}

static void choose_sections(Link *link, Unfinished *open) {
    link->sections = select_sections(link);
    phase_done("select");
    link->linker_symbols = open->linker_symbols = provide_linker_symbols(link, open->resolution, &open->inputs->names);
    link->bindings = open->bindings = bind_symbols(link);
    phase_done("bind");
    link->frames = open->frames = split_frames(link);
    if (link->options->layout.gc_sections) {
        collect_garbage(link);
        explain_liveness(link);
    }
    phase_done("liveness");
}

static void choose_contents(Link *link, Unfinished *open) {
    link->merges = merge_sections(link);
    phase_done("merge");
    if (link->options->layout.icf != ICF_NONE) {
        fold_sections(link, open->bindings);
        phase_done("fold");
    }
    trim_frames(link, open->frames);
    link->needs = scan_relocations(link);
    report_symbol_faults(link);
    diag_checkpoint();
    phase_done("scan");
}

static void plan_tables(Link *link, Unfinished *open) {
    link->properties = merge_properties(link);
    link->copies = plan_copies(link, open->bindings);
    link->slots = open->slots = assign_slots(link);
    link->dynamic_relocations = plan_dynamic_relocations(link);
    phase_done("slots");
    link->dynamic_symbols = plan_dynamic_symbols(link);
    DynamicStrings *strings = plan_dynamic_strings(link);
    link->dynamic_strings = strings;
    link->versions = plan_versions(link, strings);
    phase_done("dynamic symbols");
    if (link->options->emit_relocations)
        link->emitted = plan_emitted_relocations(link);
    link->symbol_table = plan_symbol_table(link);
    phase_done("symbol table");
}

static void lay_out(Link *link, Unfinished *open) {
    Layout *layout = gather_outputs(link);
    link->layout = layout;
    do {
        do
            assign_layout(link, layout);
        while (shrink_code(link, layout) || add_detours(link, layout));
        phase_done("layout");
        assign_addresses(link, open->slots->places, open->linker_symbols);
    } while (add_far_jumps(link, layout));
    finish_addresses(link, layout);
    diag_checkpoint();
    phase_done("addresses");
    if (link->options->compress_debug != COMPRESS_NONE) {
        compress_debug_sections(link, layout);
        phase_done("compress");
    }
}

static void finish_loadable(Link *link, Unfinished *open) {
    choose_contents(link, open);
    plan_tables(link, open);
    lay_out(link, open);
    StagedReports reports = stage_reports(link);
    write_output(link);
    publish_reports(&reports);
}

static void finish_relocatable(Link *link, Unfinished *open) {
    trim_frames(link, open->frames);
    link->properties = merge_properties(link);
    link_relocatable(link, open->linker_symbols);
}

void link_run(Options *options) {
    if (options->report.time_phases)
        timing_start();
    Link link = {.options = options};
    Unfinished open = {0};
    choose_inputs(&link, &open, options);
    choose_sections(&link, &open);
    (options->kind == OUTPUT_RELOCATABLE ? finish_relocatable : finish_loadable)(&link, &open);
    timing_print();
}
