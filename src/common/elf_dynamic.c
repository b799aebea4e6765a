#include "elf_dynamic.h"

// A section's contents, and the string table that it links to.
typedef struct {
    const ElfFile *file;
    Bytes bytes;
    Str strings;
} Table;

// The version records are the same in both classes.
#define FIELD(table, at, Record, field) \
    elf_load((table).file, (table).bytes.data + (at) + offsetof(Record, field), sizeof(((Record *)0)->field))

// Empty if there is no section of this type.
static Error open_table(const ElfFile *file, uint32_t type, Table *table) {
    *table = (Table){file};
    uint32_t index = elf_find_section(file, type);
    if (index == 0)
        return NULL;
    Error error = elf_section_bytes(file, index, &table->bytes);
    return error ? error : elf_string_table(file, file->sections[index].link, &table->strings);
}

ElfDynamicEntries elf_dynamic_entries(const ElfFile *file, Bytes bytes) {
    ElfDynamicEntries entries = {0};
    unsigned word = elf_word_size(file);
    for (uint64_t at = 0; range_fits(at, word + word, bytes.size); at += word + word) {
        ElfDynamic entry = {(int64_t)elf_load(file, bytes.data + at, word),
                            elf_load(file, bytes.data + at + word, word)};
        if (entry.tag == DT_NULL)
            break;
        PUSH(entries, entry);
    }
    return entries;
}

const ElfDynamic *elf_dynamic_find(const ElfDynamicEntries *entries, int64_t tag) {
    FOR_EACH (entry, *entries)
        if (entry->tag == tag)
            return entry;
    return NULL;
}

static Error read_entries(const ElfFile *file, ElfDynamicInfo *info) {
    Table table;
    Error error = open_table(file, SHT_DYNAMIC, &table);
    if (error)
        return error;
    info->entries = elf_dynamic_entries(file, table.bytes);
    FOR_EACH (entry, info->entries) {
        int64_t tag = entry->tag;
        if (tag != DT_SONAME && tag != DT_NEEDED && tag != DT_RUNPATH && tag != DT_RPATH && tag != DT_AUDIT)
            continue;
        const char *text = elf_string(table.strings, entry->value);
        if (!text)
            return "corrupt dynamic section: a name lies outside the string table";
        if (tag == DT_NEEDED)
            PUSH(info->needed, text);
        else if (tag == DT_RUNPATH)
            info->run_path = text;
        else if (tag == DT_RPATH)
            info->old_run_path = text;
        else if (tag == DT_AUDIT)
            info->audit = text;
        else if (*text)
            info->soname = text;
    }
    return NULL;
}

static Error read_version_definitions(const ElfFile *file, TextList *versions) {
    const Error corrupt = "corrupt version definitions";
    Table table;
    Error error = open_table(file, SHT_GNU_verdef, &table);
    if (error || table.bytes.size == 0)
        return error;
    for (uint64_t at = 0, step = 1; step != 0; at += step) {
        if (!range_fits(at, sizeof(Elf64_Verdef), table.bytes.size))
            return corrupt;
        uint64_t index = FIELD(table, at, Elf64_Verdef, vd_ndx), name = at + FIELD(table, at, Elf64_Verdef, vd_aux);
        if (!range_fits(name, sizeof(Elf64_Verdaux), table.bytes.size))
            return corrupt;
        while (versions->count <= index)
            PUSH(*versions, NULL);
        versions->items[index] = elf_string(table.strings, FIELD(table, name, Elf64_Verdaux, vda_name));
        if (!versions->items[index])
            return corrupt;
        step = FIELD(table, at, Elf64_Verdef, vd_next);
    }
    return NULL;
}

static Error read_version_indexes(const ElfFile *file, uint32_t symbol_count, const uint8_t **indexes) {
    uint32_t section = elf_find_section(file, SHT_GNU_versym);
    if (section == 0)
        return NULL;
    Bytes bytes;
    Error error = elf_section_bytes(file, section, &bytes);
    if (error)
        return error;
    if (bytes.size / 2 < symbol_count)
        return "corrupt symbol versions: the table is too short";
    *indexes = bytes.data;
    if (file->header.ident[EI_DATA] == ELFDATA2MSB) {
        uint16_t *swapped = NEW_ARRAY(uint16_t, symbol_count);
        for (size_t i = 0; i < symbol_count; i++)
            swapped[i] = (uint16_t)elf_load(file, bytes.data + 2 * i, 2);
        *indexes = (const uint8_t *)swapped;
    }
    return NULL;
}

Error elf_read_dynamic(const ElfFile *file, uint32_t symbol_count, ElfDynamicInfo *info) {
    *info = (ElfDynamicInfo){0};
    Error error = read_entries(file, info);
    if (!error)
        error = read_version_definitions(file, &info->versions);
    return error ? error : read_version_indexes(file, symbol_count, &info->version_indexes);
}

// Chains that overlap could list each record many times; the size of the table limits their sum.
static bool read_needs_of_library(Table table, uint64_t at, const char *library, ElfVersionNeeds *needs) {
    for (uint64_t step = 1; step != 0; at += step) {
        if (!range_fits(at, sizeof(Elf64_Vernaux), table.bytes.size) ||
            needs->count > table.bytes.size / sizeof(Elf64_Vernaux))
            return false;
        ElfVersionNeed need = {library, elf_string(table.strings, FIELD(table, at, Elf64_Vernaux, vna_name)),
                               FIELD(table, at, Elf64_Vernaux, vna_other) & ~ELF_VERSION_HIDDEN,
                               FIELD(table, at, Elf64_Vernaux, vna_flags) & VER_FLG_WEAK};
        if (!need.library || !need.name)
            return false;
        PUSH(*needs, need);
        step = FIELD(table, at, Elf64_Vernaux, vna_next);
    }
    return true;
}

Error elf_read_version_needs(const ElfFile *file, ElfVersionNeeds *needs) {
    Table table;
    Error error = open_table(file, SHT_GNU_verneed, &table);
    if (error || table.bytes.size == 0)
        return error;
    for (uint64_t at = 0, step = 1; step != 0; at += step) {
        if (!range_fits(at, sizeof(Elf64_Verneed), table.bytes.size) ||
            (FIELD(table, at, Elf64_Verneed, vn_cnt) != 0 &&
             !read_needs_of_library(table, at + FIELD(table, at, Elf64_Verneed, vn_aux),
                                    elf_string(table.strings, FIELD(table, at, Elf64_Verneed, vn_file)), needs)))
            return "corrupt version needs";
        step = FIELD(table, at, Elf64_Verneed, vn_next);
    }
    return NULL;
}
