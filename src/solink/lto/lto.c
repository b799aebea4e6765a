#include "lto/lto.h"

#include "diag.h"
#include "lto/plugin.h"
#include "lto/verdicts.h"
#include "report/symbol_errors.h"

bool lto_is_pending(void) {
    return plugin_path() != NULL;
}

// With -r, GCC writes intermediate code again unless it has seen an ordinary object. A later link would take only the
// intermediate code from a file that held both.
static void show_an_ordinary_object(const Resolution *resolution) {
    FOR_EACH (object, resolution->objects) {
        if (object->unit->kind == UNIT_OBJECT) {
            plugin_offer(object->unit);
            return;
        }
    }
}

// The files have random names and are gone once they are read, so no report or message should name them.
static InputSteps load_compiled(Inputs *inputs, Options *options, const PluginOutput *output) {
    size_t path_count = inputs->paths.count;
    InputSteps steps = inputs_load_more(inputs, options, &output->objects);
    inputs->paths.count = path_count;
    size_t number = 0;
    FOR_EACH (step, steps)
        if (step->kind == STEP_OBJECT)
            step->unit->path = arena_format("lto-output-%zu", ++number);
    FOR_EACH (claim, *plugin_claims())
        if ((*claim)->unit->thin_path)
            PUSH(inputs->paths, (*claim)->unit->thin_path);
    return steps;
}

// By name number.
static const bool *find_definitions(const InputSteps *compiled, const InternTable *names) {
    bool *is_defined = NEW_ARRAY(bool, intern_limit(names));
    FOR_EACH (step, *compiled)
        for (uint32_t i = 0; step->kind == STEP_OBJECT && i < unit_global_count(step->unit); i++)
            is_defined[step->unit->mentions[i].name] |= step->unit->mentions[i].role > ROLE_USES_WEAKLY;
    return is_defined;
}

// An object's group that lost to intermediate code stays lost, though GCC may emit the winner without a group. With -r
// GCC may also not emit it at all, and then the object's copy is needed after all.
static void hold_won_groups(const Resolution *first, const bool *is_compiled, Unit *holder) {
    FOR_EACH (object, first->objects) {
        const Unit *unit = object->unit;
        for (uint32_t i = 0; unit->kind == UNIT_OBJECT && i < unit_global_count(unit); i++) {
            Mention mention = unit->mentions[i];
            uint32_t lost_to = object->lost_to[mention.group];
            if (lost_to != 0 && is_compiled[mention.name] &&
                object_unit(first, first->group_winners.items[lost_to - 1].object)->kind == UNIT_IR)
                PUSH(holder->groups, (ComdatGroup){.signature = unit->groups.items[mention.group - 1].signature});
        }
    }
}

static void append_steps(InputSteps *steps, const InputSteps *more) {
    FOR_EACH (step, *more)
        PUSH(*steps, *step);
}

static void pin_libraries(InputSteps *steps, const Resolution *first, LibraryState state) {
    FOR_EACH (library, first->libraries) {
        InputFlags flags = {.as_needed = state == LIBRARY_UNUSED, .copy_dt_needed = library->copies_dependencies};
        if (library->state == state)
            PUSH(*steps, (InputStep){STEP_LIBRARY, flags, .unit = library->unit});
    }
}

// The compiled objects stand where the first of their sources did, which keeps the winners that the compiler was told.
static void pin_objects(InputSteps *steps, const Resolution *first, InputSteps compiled) {
    FOR_EACH (object, first->objects) {
        object->unit->is_pinned = true;
        if (object->unit->kind == UNIT_OBJECT) {
            PUSH(*steps, (InputStep){STEP_OBJECT, .unit = object->unit});
        } else if (object->unit->kind == UNIT_IR) {
            append_steps(steps, &compiled);
            compiled.count = 0;
        }
    }
    append_steps(steps, &compiled);
}

static bool brought_in_ir(const InputStep *step) {
    if (step->kind == STEP_ARCHIVE)
        FOR_EACH (member, step->archive->members)
            if (member->unit && member->unit->kind == UNIT_IR)
                return true;
    return step->kind == STEP_OBJECT && step->unit->kind == UNIT_IR;
}

// Compiled code may call what its source did not name, such as memcpy or __divti3. As in GNU ld, the archives and
// libraries are searched again from the first intermediate code on, or from the start of its group.
static void search_again(InputSteps *steps, const InputSteps *given) {
    size_t start = 0;
    for (size_t i = 0, depth = 0; i < given->count && !brought_in_ir(&given->items[i]); i++) {
        depth += given->items[i].kind == STEP_GROUP_START;
        depth -= given->items[i].kind == STEP_GROUP_END;
        start = depth == 0 ? i + 1 : start;
    }
    for (size_t i = 0; i < given->count; i++)
        if (i < start ? given->items[i].kind == STEP_ASSIGNMENT : given->items[i].kind != STEP_OBJECT)
            PUSH(*steps, given->items[i]);
}

// Why each pinned member and library joined. Both resolutions list them in the same order.
static void restore_reasons(const Resolution *first, Resolution *second) {
    LinkedObject *object = second->objects.items;
    FOR_EACH (earlier, first->objects) {
        if (earlier->unit->kind != UNIT_OBJECT)
            continue;
        while (object->unit != earlier->unit)
            object++;
        object->fetched_for = earlier->fetched_for;
        object->is_second_try = earlier->is_second_try;
    }
    FOR_EACH (earlier, first->libraries)
        FOR_EACH (library, second->libraries)
            if (library->unit == earlier->unit && library->state == earlier->state)
                library->needed_for = earlier->needed_for;
}

static bool has_duplicates(const Resolution *resolution) {
    FOR_EACH (clash, resolution->clashes)
        if (clash->is_duplicate)
            return true;
    return false;
}

Resolution *lto_compile(const Link *link, Inputs *inputs, Options *options) {
    const Resolution *first = link->resolution;
    if (has_duplicates(first))
        report_clashes(link);
    if (options->kind == OUTPUT_RELOCATABLE)
        show_an_ordinary_object(first);
    Unit *stand_in = judge_claims(link, &inputs->names);
    diag_checkpoint();

    const PluginOutput *output = plugin_compile();
    inputs->is_lto_done = true;
    FOR_EACH (path, output->search_paths)
        PUSH(options->inputs.search_paths, *path);
    InputSteps compiled = load_compiled(inputs, options, output);
    InputSteps libraries = inputs_load_more(inputs, options, &output->libraries);
    plugin_clean_up();
    hold_won_groups(first, find_definitions(&compiled, &inputs->names), stand_in);
    PUSH(compiled, (InputStep){STEP_OBJECT, .unit = stand_in});

    // What joined the link stays in it. The unused libraries come first, where nothing needs them yet.
    InputSteps steps = {0};
    pin_libraries(&steps, first, LIBRARY_UNUSED);
    pin_objects(&steps, first, compiled);
    pin_libraries(&steps, first, LIBRARY_NEEDED);
    search_again(&steps, &inputs->steps);
    append_steps(&steps, &libraries);
    inputs->steps = steps;

    Resolution *second = resolve(inputs, options);
    restore_reasons(first, second);
    return second;
}
