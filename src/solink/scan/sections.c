#include "scan/sections.h"

#include "diag.h"
#include "input/compressed.h"
#include "parallel.h"
#include "scan/constructors.h"
#include "sort.h"

#include <inttypes.h>
#include <pthread.h>

enum { LARGEST_ALIGNMENT_LOG2 = 32, LARGEST_SIZE_LOG2 = 44, LARGEST_STRING_ALIGNMENT = 64, RECENT_NAME_COUNT = 4 };

typedef struct {
    const Link *link;
    Sections *result;
    pthread_mutex_t names_lock;
} Selection;

typedef struct {
    Selection *selection;
    const Link *link;
    const LinkedObject *linked;
    uint32_t object;
    ObjectSections *result;
    bool is_relocatable; // what speaks to the final link is then passed on
    uint32_t common_count;
    struct {
        const char *name;
        uint32_t output;
    } recent[RECENT_NAME_COUNT];
    uint32_t next_recent;
} Selector;

static uint32_t register_output(Selection *selection, const char *name) {
    Sections *result = selection->result;
    pthread_mutex_lock(&selection->names_lock);
    uint32_t *entry = text_map_entry(&result->other_outputs, str_of(name));
    if (*entry == OUT_NONE) {
        *entry = (uint32_t)result->output_names.count;
        PUSH(result->output_names, name);
    }
    uint32_t output = *entry;
    pthread_mutex_unlock(&selection->names_lock);
    return output;
}

uint32_t find_other_output(const Sections *sections, const char *name) {
    return text_map_get(&sections->other_outputs, str_of(name));
}

// An object may have a section of one name for each of its functions; those do not go to the lock.
static uint32_t other_output(Selector *selector, const char *name) {
    for (size_t i = 0; i < RECENT_NAME_COUNT; i++)
        if (selector->recent[i].name && text_equal(selector->recent[i].name, name))
            return selector->recent[i].output;
    uint32_t slot = selector->next_recent++ % RECENT_NAME_COUNT;
    selector->recent[slot].name = name;
    return selector->recent[slot].output = register_output(selector->selection, name);
}

bool read_link_warning(const Unit *unit, uint32_t index, LinkWarnings *warnings) {
    const char *name = elf_section_name(&unit->elf, index), *rest = name + strlen(".gnu.warning");
    Bytes text;
    if (!starts_with(name, ".gnu.warning") || elf_section_bytes(&unit->elf, index, &text))
        return false;
    PUSH(*warnings, (LinkWarning){*rest == '.' ? rest + 1 : NULL, text});
    return true;
}

static bool is_debug_name(const char *name) {
    return starts_with(name, ".debug") || starts_with(name, ".zdebug") || starts_with(name, ".stab");
}

// Takes in a section that is meant for the linker, and says whether it was one.
static bool consume(Selector *selector, uint32_t index, const char *name, Bytes contents) {
    const Unit *unit = selector->linked->unit;
    if (text_equal(name, ".note.GNU-stack")) {
        selector->result->wants_executable_stack |= (unit->elf.sections[index].flags & SHF_EXECINSTR) != 0;
        return true;
    }
    if (text_equal(name, ".note.gnu.property")) {
        PUSH(selector->result->property_notes, contents);
        return true;
    }
    if (unit->elf.sections[index].type == selector->link->target->attributes_type) {
        selector->result->attributes = contents;
        return true;
    }
    if (text_equal(name, ".gnu_debuglink") || text_equal(name, ".note.gnu.build-id"))
        return true;
    return !selector->is_relocatable && (read_link_warning(unit, index, &selector->result->warnings) ||
                                         starts_with(name, ".gnu.lto_") || starts_with(name, ".note.GNU-"));
}

static bool holds_contents(const Selector *selector, const ElfSection *header) {
    const unsigned tables =
        1U << SHT_NULL | 1U << SHT_SYMTAB | 1U << SHT_RELA | 1U << SHT_REL | 1U << SHT_GROUP | 1U << SHT_SYMTAB_SHNDX;
    if (header->type == SHT_STRTAB)
        return header->flags & SHF_ALLOC;
    return (header->type >= 32 || !(tables >> header->type & 1)) &&
           (!(header->flags & SHF_EXCLUDE) || selector->is_relocatable);
}

static bool is_in_kept_group(const LinkedObject *linked, uint32_t index) {
    const uint32_t *groups = linked->unit->group_of_section;
    return !groups || linked->lost_to[groups[index]] == 0;
}

// Merging gives each piece the alignment of the section. That would part constants that are read together, and would
// swell strings that are aligned further than a compiler aligns them.
static bool can_align_pieces(const ElfSection *header) {
    return header->flags & SHF_STRINGS ? header->alignment <= LARGEST_STRING_ALIGNMENT
                                       : header->entry_size % max_u64(header->alignment, 1) == 0;
}

static bool is_mergeable(const ElfSection *header, const InputSection *section) {
    return (header->flags & (SHF_MERGE | SHF_WRITE)) == SHF_MERGE && section->data && header->entry_size != 0 &&
           section->size != 0 && section->size <= UINT32_MAX && section->size % header->entry_size == 0 &&
           can_align_pieces(header);
}

static Error add_section(Selector *selector, uint32_t index) {
    const Options *options = selector->link->options;
    const ElfFile *elf = &selector->linked->unit->elf;
    const ElfSection *header = &elf->sections[index];
    const char *name = elf_string(elf->section_names, header->name);
    if (UNLIKELY(!name))
        return arena_format("corrupt section table: section %u has no name", index);
    Bytes contents;
    Error error = elf_section_bytes(elf, index, &contents);
    if (UNLIKELY(error))
        return error;

    bool is_loaded = header->flags & SHF_ALLOC;
    if (!is_loaded && options->symbols.strip != STRIP_NONE && is_debug_name(name))
        return NULL;
    SectionView plain;
    if (UNLIKELY(is_compressed(header, name))) {
        plain = (SectionView){name, *header, contents};
        error = expand_section(&plain);
        if (error)
            return error;
        name = plain.name;
        header = &plain.header;
        contents = plain.contents;
    }
    if (UNLIKELY(header->alignment > (uint64_t)1 << LARGEST_ALIGNMENT_LOG2 ||
                 (header->alignment & (header->alignment - 1)) || header->size >> LARGEST_SIZE_LOG2))
        return arena_format("corrupt section table: %s has an impossible size or alignment", name);
    if (UNLIKELY(header->flags & SHF_LINK_ORDER) &&
        (header->link >= elf->section_count || !is_in_kept_group(selector->linked, header->link)))
        return NULL;
    Destination destination = destination_of(name, options);
    if (destination.output == OUT_NONE && consume(selector, index, name, contents))
        return NULL;

    ObjectSections *result = selector->result;
    InputSection *section = &result->items[result->count++];
    result->position_of[index] = result->count;
    result->loaded_size += is_loaded ? header->size : 0;
    *section =
        (InputSection){.data = header->type == SHT_NOBITS ? NULL : contents.data,
                       .size = header->size,
                       .object = selector->object,
                       .index = index,
                       .output = destination.output ? destination.output : other_output(selector, destination.name),
                       .flags = (uint32_t)header->flags,
                       .part = (uint8_t)destination.part,
                       .alignment_log2 = (uint8_t)log2_up(header->alignment),
                       .is_live = true};
    if (UNLIKELY(header->flags & SHF_TLS) && section->output != OUT_TBSS)
        section->output = section->data ? OUT_TDATA : OUT_TBSS; // the TLS segment must be one piece
    if (section->output == OUT_EH_FRAME && section->data)
        section->kind = SECTION_FRAMES;
    else if (is_mergeable(header, section))
        section->kind = SECTION_MERGED;
    return NULL;
}

static Error attach_relocations(Selector *selector, uint32_t index) {
    const ElfFile *elf = &selector->linked->unit->elf;
    const ElfSection *header = &elf->sections[index];
    if (header->info >= elf->section_count)
        return arena_format("corrupt section table: section %u relocates no section", index);
    InputSection *section = section_at(selector->result, header->info);
    if (!section || header->size == 0)
        return NULL;
    if (header->type == SHT_REL)
        return arena_format("%s: relocations without addends are not used on this machine",
                            elf_section_name(elf, index));
    if (!range_fits(header->offset, header->size, elf->bytes.size) || header->size % sizeof(ElfRela) != 0 ||
        header->size / sizeof(ElfRela) > UINT32_MAX || !section->data || section->relocations)
        return arena_format("file is truncated or corrupt: bad relocation section %s", elf_section_name(elf, index));
    section->relocations = (const ElfRela *)(elf->bytes.data + header->offset);
    section->relocation_count = (uint32_t)(header->size / sizeof(ElfRela));
    selector->result->relocation_count += section->relocation_count;
    if (section->kind == SECTION_MERGED)
        section->kind = SECTION_PLAIN;
    return NULL;
}

static bool is_winning_common(const Resolution *resolution, SymbolEntry entry, const Mention *mention) {
    if (LIKELY(mention->role != ROLE_COMMON))
        return false;
    const Symbol *symbol = &resolution->symbols[mention->name];
    return symbol->rank == RANK_COMMON && symbol->definition.unit == entry.unit &&
           symbol->definition.index == entry.index;
}

static Error add_commons(Selector *selector) {
    const Resolution *resolution = selector->link->resolution;
    const Target *target = selector->link->target;
    const Unit *unit = selector->linked->unit;
    ObjectSections *result = selector->result;
    for (uint32_t i = unit->symbols.first_global; result->common_count < selector->common_count; i++) {
        if (!is_winning_common(resolution, (SymbolEntry){selector->object, i}, unit_mention(unit, i)))
            continue;
        const ElfSymbol *common = &unit->symbols.items[i];
        uint8_t alignment_log2 = resolution->symbols[unit_mention(unit, i)->name].common_alignment_log2;
        uint64_t size = max_u64(common->size, resolution->library_common_sizes[unit_mention(unit, i)->name]);
        if (alignment_log2 > LARGEST_ALIGNMENT_LOG2 || size >> LARGEST_SIZE_LOG2)
            return arena_format("common symbol %s has an impossible size or alignment", unit_symbol_name(unit, i));
        bool is_tls = elf_symbol_type(common) == STT_TLS, is_large = common->section != SHN_COMMON;
        result->common_count++;
        result->loaded_size += size;
        result->items[result->count++] = (InputSection){.size = size,
                                                        .object = selector->object,
                                                        .output = is_tls     ? OUT_TBSS
                                                                  : is_large ? OUT_LBSS
                                                                             : OUT_BSS,
                                                        .flags = SHF_ALLOC | SHF_WRITE | (is_tls ? SHF_TLS : 0) |
                                                                 (is_large ? (uint32_t)target->large_section_flag : 0),
                                                        .part = PART_ORDINARY,
                                                        .alignment_log2 = alignment_log2,
                                                        .is_live = true};
    }
    return NULL;
}

static void make_room(Selector *selector) {
    const Unit *unit = selector->linked->unit;
    const ElfFile *elf = &unit->elf;
    size_t count = 0;
    for (uint32_t i = 1; i < elf->section_count; i++) {
        if (is_in_kept_group(selector->linked, i) && holds_contents(selector, &elf->sections[i])) {
            __builtin_prefetch(elf->section_names.data + elf->sections[i].name);
            count++;
        } else if (elf->sections[i].type == SHT_PROGBITS && !(elf->sections[i].flags & SHF_ALLOC)) {
            selector->result->has_unloaded_group_members = true;
        }
    }
    for (uint32_t i = unit->symbols.first_global; i < unit->symbols.count; i++)
        selector->common_count +=
            is_winning_common(selector->link->resolution, (SymbolEntry){selector->object, i}, unit_mention(unit, i));
    selector->result->items = NEW_ARRAY(InputSection, count + selector->common_count);
    selector->result->position_of = NEW_ARRAY(uint32_t, elf->section_count + 1);
}

static Error select_in_object(Selector *selector) {
    const ElfFile *elf = &selector->linked->unit->elf;
    Error error = NULL;
    make_room(selector);
    for (uint32_t i = 1; !error && i < elf->section_count; i++)
        if (is_in_kept_group(selector->linked, i) && holds_contents(selector, &elf->sections[i]))
            error = add_section(selector, i);
    for (uint32_t i = 1; !error && i < elf->section_count; i++)
        if (is_in_kept_group(selector->linked, i) &&
            (elf->sections[i].type == SHT_RELA || elf->sections[i].type == SHT_REL))
            error = attach_relocations(selector, i);
    FOR_EACH (section, *selector->result) {
        if (section->kind != SECTION_PLAIN)
            PUSH(selector->result->special, section);
        else if (UNLIKELY(section->output == OUT_CTORS || section->output == OUT_DTORS) && !selector->is_relocatable)
            convert_legacy_constructors(selector->linked->unit, section);
    }
    return error ? error : add_commons(selector);
}

static void select_task(void *context, size_t object) {
    Selection *selection = context;
    Selector selector = {selection,
                         selection->link,
                         &selection->link->resolution->objects.items[object],
                         (uint32_t)object,
                         &selection->result->of[object],
                         selection->link->options->kind == OUTPUT_RELOCATABLE};
    Error error = select_in_object(&selector);
    if (error)
        diag_error("%s: %s", unit_name(selector.linked->unit), error);
}

Sections *select_sections(const Link *link) {
    size_t object_count = link->resolution->objects.count;
    Sections *result = NEW(Sections);
    result->of = NEW_ARRAY(ObjectSections, object_count);
    for (size_t i = 0; i < STANDARD_OUTPUT_COUNT; i++)
        PUSH(result->output_names, standard_outputs[i].name);

    Selection selection = {link, result, PTHREAD_MUTEX_INITIALIZER};
    parallel_for(object_count, select_task, &selection);
    diag_checkpoint();
    for (size_t i = 0; i < object_count; i++)
        result->loaded_size += result->of[i].loaded_size;
    return result;
}

static COLD void sort_a_copy(InputSection *section) {
    uint64_t *order = NEW_ARRAY(uint64_t, section->relocation_count);
    for (uint32_t i = 0; i < section->relocation_count; i++)
        order[i] = min_u64(section->relocations[i].offset, UINT32_MAX) << 32 | i;
    radix_sort(order, section->relocation_count, 32);
    ElfRela *sorted = NEW_ARRAY(ElfRela, section->relocation_count);
    for (uint32_t i = 0; i < section->relocation_count; i++)
        sorted[i] = section->relocations[(uint32_t)order[i]];
    section->relocations = sorted;
}

void sort_relocations(InputSection *section) {
    for (uint32_t i = 1; i < section->relocation_count; i++) {
        if (section->relocations[i - 1].offset > section->relocations[i].offset) {
            sort_a_copy(section);
            return;
        }
    }
}

size_t first_relocation_from(const ElfRela *relocations, size_t count, uint64_t offset) {
    return FIRST_WHERE(i, count, relocations[i].offset >= offset);
}

const char *section_name(const Link *link, const InputSection *section) {
    return section->index ? elf_section_name(&object_unit(link->resolution, section->object)->elf, section->index)
                          : "COMMON";
}

const char *section_location(const Link *link, const InputSection *section, uint64_t offset) {
    return arena_format("%s:(%s+0x%" PRIx64 ")", unit_name(object_unit(link->resolution, section->object)),
                        section_name(link, section), offset);
}

bool has_executable_stack(const Link *link) {
    if (link->options->layout.executable_stack != UNSET)
        return link->options->layout.executable_stack == ON;
    for (size_t i = 0; i < link->resolution->objects.count; i++)
        if (link->sections->of[i].wants_executable_stack)
            return true;
    return false;
}
