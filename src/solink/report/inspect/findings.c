#include "report/inspect/findings.h"

#include "arch/target.h"
#include "archive_reader.h"
#include "input/unit.h"
#include "input_file.h"
#include "synthetic/notes.h"

#include <ctype.h>
#include <stdlib.h>

const char *kind_name(FileKind kind) {
    static const char names[][15] = {
        [KIND_OBJECT] = "object",
        [KIND_ARCHIVE] = "archive",
        [KIND_LIBRARY] = "shared library",
        [KIND_PROGRAM] = "program",
        [KIND_STATIC_PROGRAM] = "static program",
        [KIND_DEBUG_FILE] = "debug file",
        [KIND_OTHER] = "other ELF file",
    };
    return names[kind];
}

static void count_size(Findings *findings, bool is_code, bool is_writable, uint64_t size) {
    findings->sizes[is_code ? SIZE_CODE : is_writable ? SIZE_DATA : SIZE_READ_ONLY] += size;
}

// `places` gives each name's place in the list, from 1.
static void add_sections(Findings *findings, const Module *module, TextMap *places) {
    const ElfFile *elf = &module->elf;
    for (uint32_t i = 1; module->has_section_table && i < elf->section_count; i++) {
        const ElfSection *section = &elf->sections[i];
        const char *name = elf_section_name(elf, i);
        uint32_t *place = text_map_entry(places, str_of(name));
        if (*place == 0) {
            PUSH(findings->sections, (SectionSize){name});
            *place = (uint32_t)findings->sections.count;
        }
        findings->sections.items[*place - 1].size += section->size;
        if (starts_with(name, ".debug") || starts_with(name, ".zdebug"))
            findings->sizes[SIZE_DEBUG] += section->size;
        else if ((section->flags & SHF_ALLOC) && section->type != SHT_NOBITS)
            count_size(findings, section->flags & SHF_EXECINSTR, section->flags & SHF_WRITE, section->size);
        else if ((section->flags & SHF_ALLOC) && module->kind != KIND_DEBUG_FILE)
            findings->sizes[SIZE_ZEROED] += section->size;
    }
    FOR_EACH (segment, module->segments) {
        if (module->has_section_table || segment->type != PT_LOAD)
            continue;
        count_size(findings, segment->flags & PF_X, segment->flags & PF_W, segment->file_size);
        findings->sizes[SIZE_ZEROED] += segment->memory_size - min_u64(segment->file_size, segment->memory_size);
    }
}

static void add_symbols(Findings *findings, const Module *module, const char *member) {
    for (uint32_t i = 0; i < module->symbols.count; i++) {
        ModuleSymbol symbol = module_symbol(module, i);
        symbol.member = member;
        if (symbol.is_export)
            PUSH(findings->exports, symbol);
        else if (symbol.is_import && module->kind == KIND_OBJECT)
            PUSH(findings->imports, symbol);
    }
}

// An archive imports each name once, and none that a member defines.
static void drop_inner_imports(Findings *findings) {
    enum { DEFINED = 1, FIRST_PLACE };
    TextMap known = {0};
    text_map_reserve(&known, findings->exports.count);
    FOR_EACH (export, findings->exports)
        *text_map_entry(&known, str_of(export->name)) = DEFINED;
    ModuleSymbols kept = {0};
    FOR_EACH (import, findings->imports) {
        uint32_t *state = text_map_entry(&known, str_of(import->name));
        if (*state == 0) {
            *state = FIRST_PLACE + (uint32_t)kept.count;
            PUSH(kept, *import);
        } else if (*state != DEFINED) {
            kept.items[*state - FIRST_PLACE].is_weak &= import->is_weak;
        }
    }
    findings->imports = kept;
}

static bool is_only_lto(const Module *module) {
    for (uint32_t i = module->symbols.first_global; module->kind == KIND_OBJECT && i < module->symbols.count; i++)
        if (text_equal(module->symbols.names.data + module->symbols.items[i].name, "__gnu_lto_slim"))
            return true;
    return false;
}

static Error examine_archive(Findings *findings, Bytes bytes) {
    Archive archive;
    ArchiveMembers members = {0};
    Error error = archive_open(bytes, &archive);
    if (!error)
        error = archive_check_index(&archive);
    if (!error)
        error = archive_read_members(&archive, &members);
    if (error)
        return error;
    findings->kind = KIND_ARCHIVE;
    findings->is_thin = archive.is_thin;
    findings->module = NEW(Module);
    Modules modules = {0};
    TextMap section_places = {0};
    FOR_EACH (member, members) {
        Unit unit = {.path = findings->path, .archive = &archive, .offset = member->offset};
        error = unit_find_contents(&unit);
        const char *name = arena_text(unit.member);
        Module *module = NEW(Module);
        bytes = unit.bytes;
        if (!error && elf_has_magic(bytes))
            error = module_open(bytes, module);
        if (error)
            return arena_format("member %s: %s", name, error);
        bool is_read = elf_has_magic(bytes) && !is_only_lto(module);
        PUSH(findings->members, (MemberSize){name, bytes.size, is_read});
        if (is_read) {
            add_sections(findings, module, &section_places);
            add_symbols(findings, module, name);
            PUSH(modules, module);
        }
    }
    drop_inner_imports(findings);
    findings->machine = modules.count ? machine_name(&modules.items[0]->elf.header) : NULL;
    findings->protections = find_protections(modules);
    return NULL;
}

static const char *find_build_id(const ElfFile *elf) {
    for (uint32_t i = 1; i < elf->section_count; i++) {
        Bytes note;
        if (!text_equal(elf_section_name(elf, i), ".note.gnu.build-id") || elf_section_bytes(elf, i, &note) ||
            note.size <= GNU_NOTE_HEADER_SIZE)
            continue;
        size_t size =
            min_u64(elf_load(elf, note.data + offsetof(Elf64_Nhdr, n_descsz), 4), note.size - GNU_NOTE_HEADER_SIZE);
        char *text = NEW_ARRAY(char, 2 * size + 1);
        for (size_t at = 0; at < size; at++)
            snprintf(text + 2 * at, sizeof "ff", "%02x", note.data[GNU_NOTE_HEADER_SIZE + at]);
        return text;
    }
    return NULL;
}

// The release of glibc that first had a version; NULL if the version is not one of its public ones.
static const char *glibc_release(const char *version) {
    if (text_equal(version, "GLIBC_ABI_DT_RELR"))
        return "2.36";
    return starts_with(version, "GLIBC_") && isdigit((uint8_t)version[strlen("GLIBC_")]) ? version + strlen("GLIBC_")
                                                                                         : NULL;
}

static void find_glibc(Findings *findings) {
    const char *newest = NULL;
    FOR_EACH (need, findings->module->version_needs) {
        const char *release = glibc_release(need->name);
        if (release && !need->is_weak && (!findings->glibc || strverscmp(release, findings->glibc) > 0)) {
            findings->glibc = release;
            findings->glibc_reason = newest = need->name;
        }
    }
    FOR_EACH (import, findings->imports)
        if (newest && import->version && text_equal(import->version, newest) &&
            (findings->glibc_reason == newest || strcmp(import->name, findings->glibc_reason) < 0))
            findings->glibc_reason = import->name;
}

static Error examine_module(const Options *options, Findings *findings, Bytes bytes) {
    Module *module = NEW(Module);
    Error error = module_open(bytes, module);
    if (error)
        return error;
    if (is_only_lto(module))
        return "it holds only gcc's intermediate form (-flto), which --inspect does not read";
    findings->module = module;
    findings->kind = module->kind;
    findings->machine = machine_name(&module->elf.header);
    findings->build_id = find_build_id(&module->elf);
    add_sections(findings, module, &(TextMap){0});
    add_symbols(findings, module, NULL);
    if (module->kind == KIND_LIBRARY || module->kind == KIND_PROGRAM) {
        findings->process = load_process(options, findings->path, module);
        look_up_imports(&findings->process, &findings->imports);
        find_glibc(findings);
    }
    findings->protections = find_protections((Modules){&findings->module, 1});
    return NULL;
}

static int compare_optional(const char *a, const char *b) {
    return strverscmp(a ? a : "", b ? b : "");
}

static int compare_symbols(const void *left, const void *right) {
    const ModuleSymbol *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    if (order == 0)
        order = compare_optional(a->version, b->version);
    return order != 0 ? order : compare_optional(a->member, b->member);
}

Error examine_file(const Options *options, const char *path, Findings *findings) {
    InputFile file;
    Error error = input_file_open(path, &file);
    if (error)
        return error;
    *findings = (Findings){.path = path, .file_size = file.bytes.size};
    if (archive_has_magic(file.bytes))
        error = examine_archive(findings, file.bytes);
    else if (elf_has_magic(file.bytes))
        error = examine_module(options, findings, file.bytes);
    else
        error = "neither an ELF file nor an archive";
    if (options->inspect.json || options->inspect.lists_exports)
        SORT(findings->exports, compare_symbols);
    if (options->inspect.json || options->inspect.lists_imports)
        SORT(findings->imports, compare_symbols);
    return error;
}
