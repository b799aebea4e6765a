#include "input/inputs.h"

#include "diag.h"
#include "input/binary.h"
#include "input/script.h"
#include "input/search.h"
#include "object_symbols.h"
#include "parallel.h"
#include "report/missing_library.h"
#include "text_map.h"

#include <errno.h>

enum { SCRIPT_DEPTH_LIMIT = 32, SCRIPT_COUNT_LIMIT = 100000, PARALLEL_FILE_COUNT = 40 };

typedef enum { CONTENT_OBJECT, CONTENT_LIBRARY, CONTENT_ARCHIVE, CONTENT_SCRIPT } Content;

// What can be learnt of one input without knowing the others, and so in parallel.
typedef struct {
    bool is_open;
    Error error;
    InputFile file;
    Content content;
    Archive archive;
    Units members; // under --whole-archive
} Opened;

typedef struct {
    Inputs *inputs;
    Options *options;
    TextList folders;
    InputSteps steps;
    Units units;         // those that are new
    TextMap first_steps; // by a file's device and inode: its place in `steps`, from 1
    size_t script_count;
    bool is_guessing; // no option or file has named the machine yet
} Loader;

typedef struct {
    const Loader *loader;
    const InputSpec *specs;
    Opened *opened;
} Opening;

static Content content_of(Bytes bytes) {
    if (archive_has_magic(bytes))
        return CONTENT_ARCHIVE;
    if (!elf_has_magic(bytes))
        return is_bitcode(bytes) ? CONTENT_OBJECT : CONTENT_SCRIPT;
    bool is_library = bytes.size >= sizeof(ElfHeader) && ((const ElfHeader *)bytes.data)->type == ET_DYN;
    return is_library ? CONTENT_LIBRARY : CONTENT_OBJECT;
}

static void identify(const InputSpec *spec, Opened *opened) {
    opened->is_open = true;
    opened->content = spec->flags.is_binary ? CONTENT_OBJECT : content_of(opened->file.bytes);
    if (opened->content == CONTENT_ARCHIVE)
        opened->error = archive_open(opened->file.bytes, &opened->archive);
    if (opened->content == CONTENT_ARCHIVE && !opened->error && spec->flags.whole_archive)
        opened->error = archive_list_members(opened->file.path, &opened->archive, &opened->members);
}

static bool is_plain_path(const InputSpec *spec) {
    return spec->kind == INPUT_PATH && !spec->script;
}

static void open_input(const Loader *loader, const InputSpec *spec, Opened *opened) {
    if (spec->kind == INPUT_LIBRARY) {
        if (search_library(&loader->folders, loader->inputs->target, spec, &opened->file) ||
            (loader->is_guessing && search_library(&loader->folders, NULL, spec, &opened->file)))
            identify(spec, opened);
        return;
    }
    opened->error = is_plain_path(spec) ? input_file_open(spec->name, &opened->file)
                                        : search_named_file(loader->options, &loader->folders, spec, &opened->file);
    if (!opened->error)
        identify(spec, opened);
}

static void open_path_task(void *context, size_t index) {
    const Opening *work = context;
    if (is_plain_path(&work->specs[index]))
        open_input(work->loader, &work->specs[index], &work->opened[index]);
}

static void open_library_task(void *context, size_t index) {
    const Opening *work = context;
    if (work->specs[index].kind == INPUT_LIBRARY)
        open_input(work->loader, &work->specs[index], &work->opened[index]);
}

static const Target *target_of_file(const Opened *opened) {
    Bytes bytes = first_object(opened->file.path, opened->file.bytes);
    ElfFile elf;
    return elf_has_magic(bytes) && !elf_open(bytes, &elf) ? target_for_machine(elf.header.machine) : NULL;
}

static const Target *choose_target(const Options *options, const Opened *opened, size_t count) {
    const char *emulation = options->inputs.emulation;
    const Target *target = emulation ? target_for_emulation(emulation) : NULL;
    if (emulation && !target)
        diag_fatal("unsupported emulation %s\n  " OPT_OUT_ADVICE, emulation);
    for (size_t i = 0; !target && i < count; i++)
        target = opened[i].is_open ? target_of_file(&opened[i]) : NULL;
    return target;
}

// The first object may be named by a script, or by -l.
static void improve_guess(Loader *loader, const InputSpec *spec, const Opened *opened) {
    const Target *target = spec->flags.is_binary ? loader->inputs->target : target_of_file(opened);
    if (!target)
        return;
    loader->is_guessing = false;
    loader->inputs->target = target;
    loader->folders = search_folders(loader->options, target);
}

static LazyArchive *new_archive(Loader *loader, const char *path, Archive archive) {
    LazyArchive *lazy = NEW(LazyArchive);
    *lazy = (LazyArchive){.path = path, .archive = archive, .number = (uint32_t)loader->inputs->archives.count};
    PUSH(loader->inputs->archives, lazy);
    return lazy;
}

static Unit *new_unit(UnitKind kind, const InputFile *file) {
    Unit *unit = NEW(Unit);
    *unit = (Unit){.kind = kind, .path = file->path, .bytes = file->bytes};
    return unit;
}

static void add_object(Loader *loader, Unit *unit, InputFlags flags) {
    PUSH(loader->units, unit);
    PUSH(loader->steps, (InputStep){STEP_OBJECT, flags, .unit = unit});
}

static void add_lazy_object(Loader *loader, Unit *unit, InputFlags flags) {
    const InputStep *last = loader->steps.count ? &loader->steps.items[loader->steps.count - 1] : NULL;
    if (!last || last->kind != STEP_ARCHIVE || last->archive->archive.bytes.data)
        PUSH(loader->steps,
             (InputStep){STEP_ARCHIVE, flags, .archive = new_archive(loader, unit->path, (Archive){.is_thin = false})});
    PUSH(loader->steps.items[loader->steps.count - 1].archive->members, (LazyMember){.unit = unit});
}

// Builds name the same library or archive many times; it is read once.
static void add_library_or_archive(Loader *loader, const InputSpec *spec, const Opened *opened) {
    const InputFile *file = &opened->file;
    const uint64_t identity[] = {file->device, file->inode};
    uint32_t *first = text_map_entry(&loader->first_steps,
                                     (Str){arena_copy(identity, sizeof identity, sizeof identity), sizeof identity});
    InputStep step = *first ? loader->steps.items[*first - 1] : (InputStep){0};
    if (*first == 0) {
        if (opened->content == CONTENT_ARCHIVE) {
            step = (InputStep){STEP_ARCHIVE, .archive = new_archive(loader, file->path, opened->archive)};
        } else {
            step = (InputStep){STEP_LIBRARY, .unit = new_unit(UNIT_LIBRARY, file)};
            step.unit->library.soname = spec->kind != INPUT_LIBRARY ? file->path
                                        : spec->name[0] == ':'      ? spec->name + 1
                                                                    : base_name(file->path);
            PUSH(loader->units, step.unit);
        }
        *first = (uint32_t)loader->steps.count + 1;
    }
    step.flags = spec->flags;
    PUSH(loader->steps, step);
}

static void add_inputs(Loader *loader, const InputSpecs *specs, Opened *opened, unsigned depth);

static void add_script(Loader *loader, const InputSpec *spec, const InputFile *file, unsigned depth) {
    if (depth == SCRIPT_DEPTH_LIMIT)
        diag_fatal("%s: scripts are nested too deeply: the limit is %d; does one name itself?", file->path,
                   SCRIPT_DEPTH_LIMIT);
    if (++loader->script_count > SCRIPT_COUNT_LIMIT)
        diag_fatal("%s: too many scripts: the limit is %d", file->path, SCRIPT_COUNT_LIMIT);
    InputSpecs specs = {0};
    size_t folder_count = loader->options->inputs.search_paths.count;
    Error error = script_parse(file->path, file->bytes, spec->flags, loader->options, &specs);
    if (error) {
        diag_error("%s", error);
        return;
    }
    if (loader->options->inputs.search_paths.count != folder_count)
        loader->folders = search_folders(loader->options, loader->inputs->target);
    add_inputs(loader, &specs, NEW_ARRAY(Opened, specs.count), depth + 1);
}

static void add_file(Loader *loader, const InputSpec *spec, const Opened *opened, unsigned depth) {
    const InputFile *file = &opened->file;
    PUSH(loader->inputs->paths, file->path);
    if (loader->is_guessing)
        improve_guess(loader, spec, opened);
    if (opened->content == CONTENT_SCRIPT) {
        add_script(loader, spec, file, depth);
    } else if (opened->content == CONTENT_OBJECT) {
        Unit *unit = new_unit(UNIT_OBJECT, file);
        if (spec->flags.is_binary)
            unit->bytes = binary_as_object(file->path, file->bytes, loader->inputs->target);
        (spec->flags.is_lazy ? add_lazy_object : add_object)(loader, unit, spec->flags);
    } else if (opened->content == CONTENT_ARCHIVE && spec->flags.whole_archive) {
        FOR_EACH (member, opened->members)
            add_object(loader, *member, spec->flags);
    } else if (opened->content == CONTENT_LIBRARY &&
               (spec->flags.static_only || loader->options->kind == OUTPUT_RELOCATABLE)) {
        diag_error("%s: a shared library cannot be an input to a static or relocatable link", file->path);
    } else {
        add_library_or_archive(loader, spec, opened);
    }
}

static void add_inputs(Loader *loader, const InputSpecs *specs, Opened *opened, unsigned depth) {
    FOR_EACH (spec, *specs) {
        Opened *input = opened++;
        if (spec->kind == INPUT_GROUP_START || spec->kind == INPUT_GROUP_END) {
            PUSH(loader->steps,
                 (InputStep){.kind = spec->kind == INPUT_GROUP_START ? STEP_GROUP_START : STEP_GROUP_END});
            continue;
        }
        if (spec->kind == INPUT_ASSIGNMENT) {
            PUSH(loader->steps, (InputStep){STEP_ASSIGNMENT, .assignment = spec->assignment});
            continue;
        }
        if (!input->is_open && !input->error)
            open_input(loader, spec, input);
        const char *origin = spec->script ? arena_format(" (named in %s)", spec->script) : "";
        if (!input->is_open && !input->error)
            report_missing_library(loader->options, &loader->folders, spec, origin);
        else if (!input->is_open)
            diag_error("cannot open %s%s: %s", spec->name, origin, input->error);
        else if (input->error)
            diag_error("%s: %s", input->file.path, input->error);
        else
            add_file(loader, spec, input, depth);
    }
}

InputSteps inputs_load_more(Inputs *inputs, Options *options, const InputSpecs *specs) {
    Loader loader = {.inputs = inputs, .options = options};
    Opening work = {&loader, specs->items, NEW_ARRAY(Opened, specs->count)};
    size_t first_archive = inputs->archives.count;
    if (specs->count >= PARALLEL_FILE_COUNT)
        parallel_start();

    parallel_for(specs->count, open_path_task, &work);
    if (!inputs->target)
        inputs->target = choose_target(options, work.opened, specs->count);
    loader.is_guessing = !inputs->target;
    if (loader.is_guessing)
        inputs->target = target_for_program(program_invocation_short_name);
    loader.folders = search_folders(options, inputs->target);
    if (!loader.is_guessing)
        parallel_for(specs->count, open_library_task, &work);
    add_inputs(&loader, specs, work.opened, 0);

    units_prepare(loader.units.items, loader.units.count, &inputs->names, inputs->target);
    FOR_EACH (unit, loader.units)
        if ((*unit)->error)
            diag_error("%s: %s", unit_name(*unit), (*unit)->error);
    if (inputs->archives.count > first_archive)
        archives_index(inputs->archives.items + first_archive, inputs->archives.count - first_archive, &inputs->names,
                       inputs->target);
    diag_checkpoint();
    return loader.steps;
}

Inputs *inputs_load(Options *options) {
    Inputs *inputs = NEW(Inputs);
    inputs->steps = inputs_load_more(inputs, options, &options->inputs.list);
    const char *format = options->inputs.output_format;
    if (format && !text_equal(format, inputs->target->format))
        diag_fatal("wrong machine: the output format is to be %s, but the link is for %s", format,
                   inputs->target->name);
    return inputs;
}
