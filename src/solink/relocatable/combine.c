#include "relocatable/combine.h"

#include "diag.h"
#include "parallel.h"
#include "relocatable/rewrite.h"
#include "synthetic/generated.h"

#define LARGEST_OUTPUT ((uint64_t)1 << 46)

typedef struct {
    const Link *link;
    Combined *result;
    InternTable names;
    uint32_t *first_of_name; // by name number: a place in `sections`, from 1
} Combiner;

// Without its code, the rest of a group must not stand for the whole in a later link.
static void drop_remains(const ObjectSections *sections, Bytes members) {
    bool is_dead = false;
    for (size_t at = 0; at < members.size; at += 4) {
        const InputSection *member = section_at(sections, load32(members.data + at));
        is_dead |= member && is_loaded(member) && !is_live(member);
    }
    for (size_t at = 0; is_dead && at < members.size; at += 4)
        if (section_at(sections, load32(members.data + at)))
            drop_section(section_at(sections, load32(members.data + at)));
}

// SHF_GROUP ends up on exactly the sections that a kept group lists.
static void keep_group(const Link *link, uint32_t object, uint32_t index, CombinedObject *result) {
    const ObjectSections *sections = &link->sections->of[object];
    KeptGroup group = {.section = index};
    Bytes members = kept_group_members(object_unit(link->resolution, object), &group);
    if (link->options->layout.gc_sections)
        drop_remains(sections, members);
    for (size_t at = 0; !link->options->layout.force_group_allocation && at < members.size; at += 4) {
        InputSection *member = section_at(sections, load32(members.data + at));
        if (member && is_live(member) && member->kind != SECTION_FRAMES) {
            member->flags |= SHF_GROUP;
            group.member_count += 1 + (member->relocation_count != 0);
        }
    }
    if (group.member_count != 0)
        PUSH(result->groups, group);
}

static void keep_groups(const Link *link, uint32_t object, CombinedObject *result) {
    const LinkedObject *linked = &link->resolution->objects.items[object];
    const Unit *unit = linked->unit;
    for (size_t i = 0; unit->kind == UNIT_OBJECT && i < unit->groups.count; i++)
        if (linked->lost_to[i + 1] == 0 && unit->elf.sections[unit->groups.items[i].section].type == SHT_GROUP)
            keep_group(link, object, unit->groups.items[i].section, result);
    FOR_EACH (index, unit->plain_groups)
        keep_group(link, object, *index, result);
}

// Selection has expanded what was compressed.
static const char *plain_name(const char *name) {
    return starts_with(name, ".zdebug") ? arena_format(".%s", name + strlen(".z")) : name;
}

static void prepare(const ElfFile *elf, InputSection *section) {
    if (section->kind == SECTION_MERGED)
        section->kind = SECTION_PLAIN;
    section->flags &= ~(uint32_t)(SHF_GROUP | (section->kind == SECTION_FRAMES ? SHF_LINK_ORDER : 0));
    // A table of indexes into the object's symbols, such as LLVM's call graph, would now be wrong.
    if ((section->flags & (SHF_EXCLUDE | SHF_LINK_ORDER)) == SHF_EXCLUDE && elf->sections[section->index].link != 0)
        drop_section(section);
}

// Where the final link cuts bytes from code, only the start of a section is sure to get its alignment back.
static bool stays_apart(const Link *link, const InputSection *section) {
    return (section->flags & (SHF_GROUP | SHF_LINK_ORDER)) || (link->target->choose_cuts && is_live_code(section));
}

static void intern_names(InternTable *names, Contribution *const *waiting, size_t count) {
    Str strings[INTERN_BATCH];
    uint32_t numbers[INTERN_BATCH];
    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++)
        strings[i] = str_of(waiting[i]->name);
    intern_batch(names, strings, count, numbers);
    for (size_t i = 0; i < count; i++)
        waiting[i]->name_number = numbers[i];
}

static void describe_task(void *context, size_t object) {
    Combiner *combiner = context;
    const Link *link = combiner->link;
    const ElfFile *elf = &object_unit(link->resolution, object)->elf;
    const ObjectSections *sections = &link->sections->of[object];
    CombinedObject *result = &combiner->result->of[object];
    result->contributions = NEW_ARRAY(Contribution, sections->count);
    FOR_EACH (section, *sections)
        prepare(elf, section);
    keep_groups(link, (uint32_t)object, result);

    Contribution *waiting[INTERN_BATCH];
    size_t waiting_count = 0;
    FOR_EACH (section, *sections) {
        Contribution *contribution = &result->contributions[section - sections->items];
        if (!is_live(section) || (section->index == 0 && !link->options->symbols.define_commons))
            continue;
        if (section->index == 0) {
            *contribution = (Contribution){standard_outputs[section->output].name, .type = SHT_NOBITS};
        } else {
            const ElfSection *header = &elf->sections[section->index];
            *contribution = (Contribution){plain_name(elf_section_name(elf, section->index)), .type = header->type,
                                           (uint32_t)header->entry_size, kept_relocation_count(section)};
        }
        if (!stays_apart(link, section))
            waiting[waiting_count++] = contribution;
        if (waiting_count == INTERN_BATCH) {
            intern_names(&combiner->names, waiting, waiting_count);
            waiting_count = 0;
        }
    }
    intern_names(&combiner->names, waiting, waiting_count);
}

// Sections that differ in these flags stay apart. All frames are one section, since they share their CIEs.
static bool may_join(const CombinedSection *output, const InputSection *section) {
    const uint32_t nature = SHF_ALLOC | SHF_TLS | SHF_MASKOS | SHF_MASKPROC;
    return section->kind == SECTION_FRAMES || ((output->flags ^ section->flags) & nature) == 0;
}

static CombinedSection *output_for(Combiner *combiner, const InputSection *section, const Contribution *contribution) {
    Combined *result = combiner->result;
    if (contribution->name_number != 0) {
        uint32_t *place = &combiner->first_of_name[contribution->name_number];
        for (; *place != 0; place = &result->sections.items[*place - 1].next_of_name)
            if (may_join(&result->sections.items[*place - 1], section))
                return &result->sections.items[*place - 1];
        *place = (uint32_t)result->sections.count + 1;
    }
    CombinedSection *output = &result->sections.items[result->sections.count++];
    *output = (CombinedSection){section, contribution->name, .type = contribution->type, section->flags,
                                contribution->entry_size};
    if (section->kind == SECTION_FRAMES)
        output->alignment_log2 = (uint8_t)log2_up(standard_outputs[OUT_EH_FRAME].alignment);
    return output;
}

static void append(Combiner *combiner, InputSection *section, Contribution *contribution) {
    const uint32_t merging = SHF_MERGE | SHF_STRINGS;
    CombinedSection *output = output_for(combiner, section, contribution);
    section->output = (uint32_t)(output - combiner->result->sections.items);
    section->address = align_up(output->size, (uint64_t)1 << section->alignment_log2);
    contribution->gap = (uint32_t)(section->address - output->size);
    contribution->first_relocation = output->relocation_count;
    output->size = section->address + section->size;
    if (output->size >= LARGEST_OUTPUT ||
        __builtin_add_overflow(output->relocation_count, contribution->relocation_count, &output->relocation_count))
        diag_fatal("section %s is too large", output->name);
    // With an empty .eh_frame, crtbeginT.o tells the unwinder where to start. A final link edits the records, and only
    // the start of a section is sure to remain the start of one.
    if (section->kind == SECTION_FRAMES && section->size == 0)
        section->address = 0;

    // The final link may merge the whole only if it could have merged every part, in the same units.
    if (output->entry_size != contribution->entry_size ||
        (contribution->gap != 0 && output->entry_size != 0 && contribution->gap % output->entry_size != 0))
        output->entry_size = 0;
    if (output->entry_size == 0 || ((output->flags ^ section->flags) & merging))
        output->flags &= ~merging;
    output->flags |= section->flags & (SHF_WRITE | SHF_EXECINSTR);
    output->alignment_log2 = (uint8_t)max_u64(output->alignment_log2, section->alignment_log2);
    if (output->type == SHT_NOBITS)
        output->type = contribution->type;
}

static void make_section(Combiner *combiner, uint32_t standard, const OutputTraits *traits, uint64_t size) {
    MadeSection *made = NEW(MadeSection);
    *made = (MadeSection){
        {.size = size, .flags = traits->flags, .alignment_log2 = (uint8_t)log2_up(traits->alignment), .is_live = true},
        standard};
    PUSH(combiner->result->made, made);
    Contribution contribution = {traits->name, intern(&combiner->names, str_of(traits->name)), traits->type,
                                 traits->entry_size};
    append(combiner, &made->section, &contribution);
}

static const uint8_t generated_outputs[] = {OUT_PROPERTY_NOTE, OUT_BUILD_ID, OUT_PACKAGE_NOTE, OUT_COMMENT,
                                            OUT_ATTRIBUTES};

static void make_sections(Combiner *combiner) {
    static const OutputTraits stack_notes[] = {{".note.GNU-stack", SHT_PROGBITS},
                                               {".note.GNU-stack", SHT_PROGBITS, SHF_EXECINSTR}};
    const Link *link = combiner->link;
    for (size_t i = 0; i < COUNT_OF(generated_outputs); i++) {
        uint64_t size = generator_of(generated_outputs[i])->size(link);
        if (size != 0)
            make_section(combiner, generated_outputs[i], &standard_outputs[generated_outputs[i]], size);
    }
    make_section(combiner, OUT_NONE, &stack_notes[has_executable_stack(link)], 0);
}

Combined *combine_sections(const Link *link) {
    size_t object_count = link->resolution->objects.count, most = COUNT_OF(generated_outputs) + 1;
    for (size_t object = 0; object < object_count; object++)
        most += link->sections->of[object].count;
    Combined *result = NEW(Combined);
    result->of = NEW_ARRAY(CombinedObject, object_count);
    result->sections.items = NEW_ARRAY(CombinedSection, most);
    Combiner combiner = {link, result, .first_of_name = NEW_ARRAY(uint32_t, most + 1)};
    intern_reserve(&combiner.names, most);
    parallel_for(object_count, describe_task, &combiner);

    for (size_t object = 0; object < object_count; object++) {
        CombinedObject *own = &result->of[object];
        own->first_group = result->group_count;
        result->group_count += (uint32_t)own->groups.count;
        const ObjectSections *sections = &link->sections->of[object];
        for (uint32_t i = 0; i < sections->count; i++)
            if (own->contributions[i].name)
                append(&combiner, &sections->items[i], &own->contributions[i]);
    }
    make_sections(&combiner);
    FOR_EACH (section, result->sections)
        if (section->relocation_count != 0)
            section->relocation_table = result->relocation_table_count++;
    return result;
}
