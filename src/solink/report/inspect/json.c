// Every file has every key, whatever its kind, so that a reader need not test for them. Names are not demangled.
#include "report/inspect/findings.h"

#include "resolve/exports.h"

static void write_texts(Json *json, const char *key, const TextList *texts, size_t first) {
    json_begin_array(json, key);
    for (size_t i = first; i < texts->count; i++)
        if (texts->items[i])
            json_text(json, NULL, texts->items[i]);
    json_end_array(json);
}

static void write_identity(Json *json, const Findings *findings) {
    const ElfDynamicInfo *dynamic = &findings->module->dynamic;
    json_text(json, "path", findings->path);
    json_text(json, "kind", kind_name(findings->kind));
    json_text(json, "machine", findings->machine);
    json_text(json, "soname", dynamic->soname);
    json_text(json, "interpreter", findings->module->interpreter);
    json_text(json, "runpath", dynamic->run_path);
    json_text(json, "rpath", dynamic->old_run_path);
    json_text(json, "build_id", findings->build_id);
    json_text(json, "glibc", findings->glibc);
    write_texts(json, "needs", &dynamic->needed, 0);
    write_texts(json, "versions", &dynamic->versions, FIRST_NAMED_VERSION);
    json_begin_array(json, "version_needs");
    FOR_EACH (need, findings->module->version_needs) {
        json_begin_row(json, NULL);
        json_text(json, "library", need->library);
        json_text(json, "version", need->name);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_object(json, "hardening");
    FOR_EACH (protection, findings->protections)
        json_bool(json, protection->key, protection->is_present);
    json_end_object(json);
}

static void write_sizes(Json *json, const Findings *findings) {
    static const char keys[SIZE_CLASS_COUNT][10] = {"code", "read_only", "data", "zeroed", "debug"};
    json_begin_row(json, "sizes");
    json_number(json, "file", findings->file_size);
    for (size_t i = 0; i < SIZE_CLASS_COUNT; i++)
        json_number(json, keys[i], findings->sizes[i]);
    json_end_object(json);
    json_begin_array(json, "sections");
    FOR_EACH (section, findings->sections) {
        json_begin_row(json, NULL);
        json_text(json, "name", section->name);
        json_number(json, "size", section->size);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "members");
    FOR_EACH (member, findings->members) {
        json_begin_row(json, NULL);
        json_text(json, "name", member->name);
        json_number(json, "size", member->size);
        json_bool(json, "counted", member->is_read);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_symbols(Json *json, const char *key, const ModuleSymbols *symbols) {
    json_begin_array(json, key);
    FOR_EACH (symbol, *symbols) {
        json_begin_row(json, NULL);
        json_text(json, "name", symbol->name);
        json_text(json, "version", symbol->version);
        json_text(json, "kind", export_kind_name(symbol->kind));
        json_bool(json, "weak", symbol->is_weak);
        json_text(json, "member", symbol->member);
        if (symbol->is_import) {
            json_text(json, "library", symbol->library);
        } else {
            json_number(json, "size", symbol->size);
            json_bool(json, "hidden", symbol->is_hidden);
            json_bool(json, "default", !symbol->is_old_version);
        }
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_process(Json *json, const Process *process) {
    json_begin_array(json, "libraries");
    for (size_t i = 1; i < process->modules.count; i++) {
        const Loaded *loaded = process->modules.items[i];
        json_begin_row(json, NULL);
        json_text(json, "name", loaded->name);
        json_text(json, "path", loaded->path);
        json_text(json, "error", loaded->path ? loaded->error : "not found");
        json_text(json, "needed_by", process->modules.items[loaded->user]->name);
        write_texts(json, "needs", is_usable(loaded) ? &loaded->module.dynamic.needed : &(TextList){0}, 0);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "missing");
    FOR_EACH (missing, process->missing) {
        json_begin_row(json, NULL);
        json_text(json, "symbol", missing->name);
        json_text(json, "version", missing->version);
        json_text(json, "library", missing->library);
        json_text(json, "needed_by", missing->user);
        json_end_object(json);
    }
    json_end_array(json);
}

void write_findings(Json *json, const Findings *findings) {
    json_begin_object(json, NULL);
    write_identity(json, findings);
    write_process(json, &findings->process);
    write_sizes(json, findings);
    write_symbols(json, "exports", &findings->exports);
    write_symbols(json, "imports", &findings->imports);
    json_end_object(json);
}
