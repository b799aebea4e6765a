// The summary, which fits one screen, and the lists that options add to it.
#include "report/inspect/findings.h"

#include "demangle.h"

#include <inttypes.h>

enum { LIBRARIES_SHOWN = 12, MISSING_SHOWN = 5, LABEL_WIDTH = 12, DEEPEST_INDENT = 32 };

// Names come from the file, so control characters in them must not reach the terminal.
static PRINTF_LIKE(2, 3) void print_row(const char *label, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(format, arguments);
    va_end(arguments);
    if (label)
        printf("  %-*s", LABEL_WIDTH, label);
    for (; *text; text++) {
        if ((uint8_t)*text < ' ' || *text == 0x7f)
            printf("\\x%02x", *text);
        else
            putchar_unlocked(*text);
    }
    putchar_unlocked('\n');
}

static void print_if_known(const char *label, const char *text) {
    if (text)
        print_row(label, "%s", text);
}

static void print_joined(const char *label, TextList list) {
    if (list.count != 0)
        print_row(label, "%s", arena_join(list.items, list.count, ", "));
}

static const char *readable_size(uint64_t size) {
    if (size < KIB)
        return arena_format("%" PRIu64 " B", size);
    return size < MIB ? arena_format("%.1f KiB", (double)size / KIB) : arena_format("%.1f MiB", (double)size / MIB);
}

static const char *shown(const Options *options, const char *name, const char *marker, const char *version) {
    const char *demangled = options->report.no_demangle ? NULL : demangle(str_of(name));
    name = demangled ? demangled : name;
    return version ? arena_format("%s%s%s", name, marker, version) : name;
}

static void print_identity(const Findings *findings) {
    const Module *module = findings->module;
    print_row(NULL, "%s: %s%s%s%s, %s", findings->path, findings->is_thin ? "thin " : "", kind_name(findings->kind),
              findings->machine ? " for " : "", findings->machine ? findings->machine : "",
              readable_size(findings->file_size));
    print_if_known("soname", module->dynamic.soname);
    print_if_known("interpreter", module->interpreter);
    print_if_known("runpath", module->dynamic.run_path);
    print_if_known("rpath", module->dynamic.old_run_path);
    print_if_known("build id", findings->build_id);
    size_t unread = 0;
    FOR_EACH (member, findings->members)
        unread += !member->is_read;
    if (findings->kind == KIND_ARCHIVE)
        print_row("members", "%zu%s", findings->members.count,
                  unread ? arena_format(" (%zu not counted below: LTO, or not ELF)", unread) : "");
}

static void print_sizes(const Findings *findings) {
    static const char titles[SIZE_CLASS_COUNT][10] = {"code", "read-only", "data", "zeroed", "debug"};
    TextList parts = {0};
    for (size_t i = 0; i < SIZE_CLASS_COUNT; i++)
        if (findings->sizes[i] != 0)
            PUSH(parts, arena_format("%s %s", titles[i], readable_size(findings->sizes[i])));
    print_joined("sizes", parts);
}

static void print_symbol_counts(const Findings *findings) {
    size_t counts[EXPORT_KIND_COUNT] = {0};
    FOR_EACH (export, findings->exports)
        counts[export->kind]++;
    TextList parts = {0};
    for (ExportKind kind = 0; kind < EXPORT_KIND_COUNT; kind++)
        if (counts[kind] != 0)
            PUSH(parts, arena_format("%zu %s%s", counts[kind], export_kind_name(kind),
                                     kind == EXPORT_FUNCTION && counts[kind] > 1 ? "s" : ""));
    print_row("exports", "%s", parts.count ? arena_join(parts.items, parts.count, ", ") : "none");
    print_row("imports", "%s", findings->imports.count ? arena_format("%zu", findings->imports.count) : "none");
    if (findings->glibc)
        print_row("glibc", "%s or later, for %s", findings->glibc, findings->glibc_reason);
}

static void print_protections(const Findings *findings, const char *label, bool is_present) {
    TextList titles = {0};
    FOR_EACH (protection, findings->protections)
        if (protection->is_present == is_present)
            PUSH(titles, protection->title);
    print_joined(label, titles);
}

// The places of the modules, depth first. Each stands once, under its first user, which always comes before it.
static uint32_t *order_as_tree(const Process *process) {
    size_t count = process->modules.count;
    uint32_t *descendants = NEW_ARRAY(uint32_t, count), *next_row = NEW_ARRAY(uint32_t, count);
    uint32_t *order = NEW_ARRAY(uint32_t, count);
    for (size_t i = count - 1; i > 0; i--)
        descendants[process->modules.items[i]->user] += descendants[i] + 1;
    next_row[0] = 1;
    for (uint32_t i = 1; i < count; i++) {
        uint32_t *row = &next_row[process->modules.items[i]->user];
        order[*row] = i;
        next_row[i] = *row + 1;
        *row += descendants[i] + 1;
    }
    return order;
}

// What a summary has room for: the way to each library that is missing, and then the nearest of the others.
static bool *choose_libraries(const Process *process, size_t limit) {
    bool *is_chosen = NEW_ARRAY(bool, process->modules.count);
    size_t count = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 1; i < process->modules.count && count < limit; i++) {
            if (pass == 0 && is_usable(process->modules.items[i]))
                continue;
            for (uint32_t at = i; at != 0 && !is_chosen[at]; at = process->modules.items[at]->user, count++)
                is_chosen[at] = true;
        }
    }
    return is_chosen;
}

static void print_tree(const Process *process, bool is_whole) {
    const uint32_t *order = order_as_tree(process);
    const bool *is_chosen = choose_libraries(process, is_whole ? SIZE_MAX : LIBRARIES_SHOWN);
    int *indents = NEW_ARRAY(int, process->modules.count);
    size_t printed = 0;
    for (size_t row = 1; row < process->modules.count; row++) {
        const Loaded *loaded = process->modules.items[order[row]];
        indents[order[row]] = loaded->user == 0 ? 0 : (int)min_u64((unsigned)indents[loaded->user] + 2, DEEPEST_INDENT);
        if (is_chosen[order[row]])
            print_row(printed++ == 0 ? "needs" : "", "%*s%s => %s%s", indents[order[row]], "", loaded->name,
                      loaded->path ? loaded->path : "NOT FOUND",
                      loaded->error ? arena_format(" (UNUSABLE: %s)", loaded->error) : "");
    }
    if (printed + 1 < process->modules.count)
        print_row("", "and %zu more (--show-libraries)", process->modules.count - 1 - printed);
}

static void print_missing(const Options *options, const Process *process) {
    size_t count =
        options->inspect.lists_libraries ? process->missing.count : min_u64(process->missing.count, MISSING_SHOWN);
    for (size_t i = 0; i < count; i++) {
        const Missing *missing = &process->missing.items[i];
        print_row(i == 0 ? "MISSING" : "", "%s, needed by %s",
                  missing->name ? shown(options, missing->name, "@", missing->version)
                                : arena_format("version %s of %s", missing->version, missing->library),
                  missing->user);
    }
    if (count < process->missing.count)
        print_row("", "and %zu more (--show-libraries)", process->missing.count - count);
}

static void list_sections(const Findings *findings) {
    puts("\nSections");
    FOR_EACH (section, findings->sections)
        print_row(NULL, "  %12" PRIu64 "  %s", section->size, section->name);
}

static const char *note(const char *prefix, const char *text) {
    return text ? arena_format("  (%s %s)", prefix, text) : "";
}

static void list_exports(const Options *options, const Findings *findings) {
    puts("\nExports");
    FOR_EACH (export, findings->exports)
        print_row(NULL, "  %-8s %8" PRIu64 "  %s%s%s%s", export_kind_name(export->kind), export->size,
                  shown(options, export->name, export->is_old_version ? "@" : "@@", export->version),
                  export->is_weak ? "  (weak)" : "", export->is_hidden ? "  (hidden)" : "", note("in", export->member));
}

static void list_imports(const Options *options, const Findings *findings) {
    puts("\nImports");
    FOR_EACH (import, findings->imports) {
        bool is_missing = findings->process.modules.count != 0 && !import->library && !import->is_weak;
        print_row(NULL, "  %s%s%s%s", shown(options, import->name, "@", import->version),
                  import->is_weak ? "  (weak)" : "", is_missing ? "  MISSING" : note("from", import->library),
                  note("first used by", import->member));
    }
}

void print_findings(const Options *options, const Findings *findings) {
    print_identity(findings);
    print_sizes(findings);
    print_symbol_counts(findings);
    print_protections(findings, "hardening", true);
    print_protections(findings, "lacks", false);
    if (findings->process.modules.count != 0) {
        print_tree(&findings->process, options->inspect.lists_libraries);
        print_missing(options, &findings->process);
    }
    if (options->inspect.lists_sections)
        list_sections(findings);
    if (options->inspect.lists_exports)
        list_exports(options, findings);
    if (options->inspect.lists_imports)
        list_imports(options, findings);
}
