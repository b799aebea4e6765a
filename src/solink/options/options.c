#include "options/options.h"

#include "diag.h"
#include "options/option_actions.h"
#include "parallel.h"
#include "process.h"
#include "response_file.h"

#include <elf.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

Error input_format_apply(const char *format, InputFlags *flags) {
    flags->is_binary = text_equal(format, "binary");
    if (flags->is_binary || starts_with(format, "elf") || text_equal(format, "default"))
        return NULL;
    return arena_format("the input format '%s' is not supported: expected elf or binary", format);
}

const char *sysroot_expand(const InputOptions *inputs, const char *path) {
    size_t prefix = path[0] == '=' ? 1 : starts_with(path, "$SYSROOT") ? strlen("$SYSROOT") : 0;
    const char *sysroot = inputs->sysroot && !text_equal(inputs->sysroot, "/") ? inputs->sysroot : "";
    return prefix ? arena_format("%s%s", sysroot, path + prefix) : path;
}

const char *find_script(const InputOptions *inputs, const char *name) {
    if (name[0] == '/' || access(name, F_OK) == 0)
        return name;
    FOR_EACH (directory, inputs->search_paths) {
        const char *path = arena_format("%s/%s", sysroot_expand(inputs, *directory), name);
        if (access(path, F_OK) == 0)
            return path;
    }
    return name;
}

const SectionStart *find_section_start(const LayoutOptions *layout, const char *section) {
    uint32_t place = text_map_get(&layout->section_start_places, str_of(section));
    return place ? &layout->section_starts.items[place - 1] : NULL;
}

// The defaults are those of Debian's GNU ld.
static Settings *default_settings(void) {
    Settings *settings = NEW(Settings);
    settings->options.symbols.init = "_init";
    settings->options.symbols.fini = "_fini";
    settings->options.symbols.start_stop_visibility = STV_PROTECTED;
    settings->options.layout.relro = true;
    settings->hash_styles = HASH_SYSV | HASH_GNU;
    settings->error_limit = diag_settings.error_limit;
    settings->colour = diag_settings.colour;
    return settings;
}

// Joins with colons, leaving out what is there already. All else stays verbatim, empty entries too: CMake and Meson
// look for their own text when they patch a run path.
static const char *join_paths(const TextList *paths) {
    if (paths->count == 0)
        return NULL;
    size_t size = 0;
    FOR_EACH (path, *paths)
        size += strlen(*path) + 1;
    char *joined = NEW_ARRAY(char, size + 1), *end = joined;
    TextMap seen = {0};
    FOR_EACH (path, *paths) {
        if (text_map_get(&seen, str_of(*path)))
            continue;
        *end++ = ':';
        end = stpcpy(end, *path);
        TextList parts = {0};
        PUSH(parts, *path);
        split_at(*path, ":", &parts);
        FOR_EACH (part, parts)
            *text_map_entry(&seen, str_of(*part)) = true;
    }
    return joined + 1;
}

// -Map takes a directory, or a name in which "%" stands for the output.
static const char *map_path(const char *map, const char *output) {
    const char *percent = strchr(map, '%');
    struct stat status;
    if (percent)
        return arena_format("%.*s%s%s", (int)(percent - map), map, output, percent[1] ? percent + 1 : ".map");
    if (!text_equal(map, "-") && stat(map, &status) == 0 && S_ISDIR(status.st_mode))
        return arena_format("%s/%s.map", map, base_name(output));
    return *map ? map : arena_format("%s.map", output);
}

static ReportLevel undefined_level(const Settings *settings, Toggle check) {
    OutputKind kind = settings->options.kind;
    if (kind == OUTPUT_RELOCATABLE || check == OFF || (check == UNSET && kind == OUTPUT_SHARED))
        return REPORT_NONE;
    return settings->only_warn_undefined ? REPORT_WARNING : REPORT_ERROR;
}

static void finish_symbols(Settings *settings) {
    SymbolOptions *symbols = &settings->options.symbols;
    symbols->has_entry_option = symbols->entry != NULL;
    symbols->has_dynamic_list |= symbols->dynamic_list_data;
    symbols->undefined_in_objects = undefined_level(settings, settings->check_objects);
    symbols->undefined_in_libraries = undefined_level(settings, settings->check_libraries);
}

static void finish_dynamic(Settings *settings) {
    Options *options = &settings->options;
    DynamicOptions *dynamic = &options->dynamic;
    dynamic->run_path = settings->run_paths.count ? join_paths(&settings->run_paths) : getenv("LD_RUN_PATH");
    dynamic->audit = join_paths(&settings->audits);
    dynamic->dependency_audit = join_paths(&settings->dependency_audits);
    dynamic->sysv_hash = settings->hash_styles & HASH_SYSV;
    dynamic->gnu_hash = settings->hash_styles & HASH_GNU;
    if (dynamic->soname && !*dynamic->soname) {
        PUSH(settings->warnings, "the soname is empty, and is left out");
        dynamic->soname = NULL;
    }
    // In GNU ld each -F replaces the one before.
    if (dynamic->filters.count > 1)
        dynamic->filters = (TextList){&dynamic->filters.items[dynamic->filters.count - 1], 1, 1};

    if (dynamic->bind_now) {
        dynamic->flags |= DF_BIND_NOW;
        dynamic->flags_1 |= DF_1_NOW;
    }
    if (dynamic->flags_1 & DF_1_ORIGIN)
        dynamic->flags |= DF_ORIGIN;
    // The loader would apply DF_SYMBOLIC to the symbols that the lists leave open to overriding, too.
    const SymbolOptions *symbols = &options->symbols;
    bool has_exceptions = symbols->has_dynamic_list || symbols->export_list.patterns.count != 0;
    if (options->kind == OUTPUT_SHARED && symbols->symbolic == SYMBOLIC_ALL && !has_exceptions)
        dynamic->flags |= DF_SYMBOLIC;
    if (options->kind != OUTPUT_SHARED)
        dynamic->flags_1 &= ~(uint64_t)(DF_1_INITFIRST | DF_1_NODELETE | DF_1_NOOPEN);
}

static void finish_inputs(Settings *settings, const char *program) {
    InputOptions *inputs = &settings->options.inputs;
    if (settings->open_groups != 0)
        PUSH(settings->warnings, "--start-group has no --end-group, so the group ends with the command line");
    for (; settings->open_groups != 0; settings->open_groups--)
        settings_add_input(settings, INPUT_GROUP_END, NULL);
    inputs->may_add_runtime = text_equal(base_name(program), "solink") && settings->options.kind == OUTPUT_SHARED &&
                              !inputs->no_default_paths && !inputs->emulation;
}

static void finish_output(Settings *settings) {
    Options *options = &settings->options;
    options->has_output_option = options->output != NULL;
    if (!options->output)
        options->output = "a.out";
    if (options->report.map)
        options->report.map = map_path(options->report.map, options->output);
    options->compress_debug = settings->compression > COMPRESS_ZSTD ? COMPRESS_ZLIB : settings->compression;
    options->layout.writable_text &= options->layout.unpaged;
    if (options->kind == OUTPUT_RELOCATABLE && options->layout.icf != ICF_NONE)
        PUSH(settings->warnings, "--icf has no effect with -r; give it to the final link");
}

static Error check_consistency(const Options *options) {
    uint64_t max_page = options->layout.max_page_size, common_page = options->layout.common_page_size;
    const char *format = options->inputs.output_format;
    if (max_page != 0 && !is_power_of_two(max_page))
        return "-z max-page-size must be a power of two";
    if (common_page != 0 && !is_power_of_two(common_page))
        return "-z common-page-size must be a power of two";
    if (max_page != 0 && common_page > max_page)
        return "-z common-page-size must not be larger than -z max-page-size";
    if (options->kind != OUTPUT_SHARED &&
        options->dynamic.filters.count + options->dynamic.auxiliary_filters.count != 0)
        return "-F and -f need -shared";
    const InspectOptions *inspect = &options->inspect;
    if (!inspect->is_wanted && (inspect->json || inspect->lists_sections || inspect->lists_exports ||
                                inspect->lists_imports || inspect->lists_libraries))
        return "--json and the --show- options need --inspect";
    if (options->kind == OUTPUT_RELOCATABLE && (options->report.interface || options->report.checked_interface))
        return "a relocatable object has no interface to write or check";
    if (format && !starts_with(format, "elf"))
        return arena_format("the output format '%s' is not supported; " OPT_OUT_ADVICE, format);
    return NULL;
}

static bool has_inputs(const InputSpecs *inputs) {
    FOR_EACH (input, *inputs)
        if (input->name)
            return true;
    return false;
}

static Error read_command_line(Settings *settings, const char *const *arguments, size_t count) {
    TextList words = {0};
    Error error = expand_response_files(arguments, count, &words, &settings->options.inputs.response_files);
    if (error)
        return error;
    OptionReader *reader = option_reader_start(words.items, words.count);
    Option option;
    while (!error && option_reader_next(reader, &option, &error))
        error = option_apply(settings, &option);
    return error;
}

// Only what the options ask for changes, so that reading a compiler's command line later undoes nothing.
static void configure_process(const Settings *settings) {
    if (settings->threads != 0)
        parallel_set_limit(settings->threads);
    diag_settings.warnings_are_errors |= settings->fatal_warnings;
    diag_settings.hide_warnings |= settings->no_warnings;
    diag_settings.error_limit = settings->error_limit;
    diag_settings.colour = settings->colour;
}

Error options_read(const char *const *arguments, size_t count, Options **options) {
    Settings *settings = default_settings();
    *options = &settings->options;
    Error error = count ? read_command_line(settings, arguments + 1, count - 1) : NULL;
    if (!error)
        error = check_consistency(&settings->options);
    if (error)
        return error;
    if (!has_inputs(&settings->options.inputs.list)) {
        if (settings->printed_version)
            process_finish(false);
        return "no input files";
    }

    finish_inputs(settings, arguments[0]);
    finish_symbols(settings);
    finish_dynamic(settings);
    finish_output(settings);
    configure_process(settings);
    FOR_EACH (warning, settings->warnings)
        diag_warning("%s", *warning);
    return NULL;
}

Options *options_parse(const char *const *arguments, size_t count) {
    Options *options;
    Error error = options_read(arguments, count, &options);
    if (error)
        diag_fatal("%s", error);
    diag_checkpoint();
    return options;
}
