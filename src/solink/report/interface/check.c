#include "report/interface/interface.h"

#include "diag.h"
#include "resolve/exports.h"

#include <inttypes.h>
#include <unistd.h>

// A use without a version gets, by glibc's rule, the name in the first version, and otherwise in its default one.
static const Export *find_successor(const Link *link, const Interface *current, const Export *old) {
    const Exports *exports = link->bindings->exports;
    const Export *in_first = NULL, *in_default = NULL;
    ExportRun namesakes = interface_find(current, old->name);
    FOR_EACH (export, namesakes) {
        if (text_equal(export->version, old->version))
            return export;
        if (exports->versions.count != 0 && text_equal(export->version, exports->versions.items[0].name))
            in_first = export;
        else if (!export->is_old_version)
            in_default = export;
    }
    return *old->version ? NULL : in_first ? in_first : in_default;
}

// NULL if programs cannot tell the two apart.
static const char *describe_change(const Export *old, const Export *now) {
    if (!now)
        return "is gone";
    if (now->kind != old->kind)
        return arena_format("changed from %s to %s", export_kind_name(old->kind), export_kind_name(now->kind));
    if (now->size != old->size)
        return arena_format("changed size from %" PRIu64 " to %" PRIu64 " bytes", old->size, now->size);
    return NULL;
}

static TextList list_breaks(const Link *link, const Interface *old, const Interface *current) {
    TextList breaks = {0};
    TextMap versions = {0};
    FOR_EACH (version, current->versions)
        *text_map_entry(&versions, str_of(*version)) = true;
    FOR_EACH (version, old->versions)
        if (!text_map_get(&versions, str_of(*version)))
            PUSH(breaks, arena_format("version %s is gone", *version));
    FOR_EACH (export, old->exports) {
        const char *change = describe_change(export, find_successor(link, current, export));
        if (change)
            PUSH(breaks, arena_format("%s%s%s %s", shown_name(link, export->name), version_marker(export),
                                      export->version, change));
    }
    return breaks;
}

static void report_breaks(const Link *link, const char *path, const char *soname, TextList breaks) {
    size_t limit = diag_settings.error_limit;
    if (limit != 0 && breaks.count > limit) {
        breaks.items[limit] = arena_format("and %zu more (--error-limit=0 shows all)", breaks.count - limit);
        breaks.count = limit + 1;
    }
    diag_error("%s would break programs that were linked against the interface in %s\n  %s" DIAG_FIX
               "restore %s, or give the library %s" DIAG_FIX "if nothing relies on %s, record the new interface: link "
               "once with --interface=%s and without the check",
               link->options->output, path, arena_join(breaks.items, breaks.count, "\n  "),
               breaks.count == 1 ? "it" : "them", *soname ? arena_format("a soname other than %s", soname) : "a soname",
               breaks.count == 1 ? "it" : "them", path);
}

void interface_check(const Link *link, const Interface *current, const char *path) {
    Interface old;
    Error error = interface_read(path, &old);
    if (error) {
        diag_error("%s%s", error,
                   access(path, F_OK) == 0
                       ? ""
                       : arena_format(DIAG_FIX "create it: link once with --interface=%s and without the check", path));
        return;
    }
    if (!text_equal(old.soname, current->soname)) {
        diag_note("%s is for another soname, so nothing was checked; record the new interface with --interface=%s",
                  path, path);
        return;
    }
    TextList breaks = list_breaks(link, &old, current);
    if (breaks.count != 0)
        report_breaks(link, path, current->soname, breaks);
}
