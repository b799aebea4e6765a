#include "synthetic/properties.h"

#include "scan/sections.h"
#include "synthetic/generated.h"
#include "synthetic/notes.h"

enum { PROPERTY_SIZE = 16 }; // type, size, bits and padding

typedef enum { MERGE_UNKNOWN, MERGE_AND, MERGE_OR, MERGE_OR_IF_ALL_HAVE_IT } MergeRule;

// The type's range says how it merges: once among the generic types, and once among the processor's.
static MergeRule rule_for(uint32_t type) {
    uint32_t family = type & 0xffff8000;
    return family == 0xb0000000 || family == 0xc0000000   ? MERGE_AND
           : family == 0xb0008000 || family == 0xc0008000 ? MERGE_OR
           : family == 0xc0010000                         ? MERGE_OR_IF_ALL_HAVE_IT
                                                          : MERGE_UNKNOWN;
}

static Property *find(const Properties *properties, uint32_t type) {
    FOR_EACH (property, properties->list)
        if (property->type == type)
            return property;
    return NULL;
}

uint32_t property_bits(const Properties *properties, uint32_t type) {
    const Property *property = find(properties, type);
    return property ? property->bits : 0;
}

void add_property_bits(Properties *properties, uint32_t type, uint32_t bits) {
    if (!find(properties, type)) {
        PUSH(properties->list, (Property){0});
        Property *place = &properties->list.items[properties->list.count - 1];
        for (; place != properties->list.items && place[-1].type > type; place--)
            place[0] = place[-1];
        *place = (Property){type, 0};
    }
    find(properties, type)->bits |= bits;
}

void remove_property(Properties *properties, uint32_t type) {
    Property *property = find(properties, type);
    if (property)
        memmove(property, property + 1,
                (size_t)(properties->list.items + --properties->list.count - property) * sizeof *property);
}

void read_property_notes(Bytes notes, Properties *properties) {
    for (uint64_t at = 0; range_fits(at, GNU_NOTE_HEADER_SIZE, notes.size);) {
        const uint8_t *note = notes.data + at;
        uint64_t end = min_u64(at + GNU_NOTE_HEADER_SIZE + load32(note + 4), notes.size);
        for (at += GNU_NOTE_HEADER_SIZE; load32(note + 8) == NT_GNU_PROPERTY_TYPE_0 && range_fits(at, 12, end);) {
            uint32_t type = load32(notes.data + at), size = load32(notes.data + at + 4);
            if (size == 4 && rule_for(type) != MERGE_UNKNOWN)
                add_property_bits(properties, type, load32(notes.data + at + 8));
            at += 8 + align_up(size, 8);
        }
        at = align_up(end, 8);
    }
}

static void merge(Properties *merged, const Properties *own, bool is_first) {
    size_t kept = 0;
    FOR_EACH (property, merged->list) {
        const Property *other = find(own, property->type);
        MergeRule rule = rule_for(property->type);
        if (other)
            property->bits = rule == MERGE_AND ? property->bits & other->bits : property->bits | other->bits;
        if (rule == MERGE_OR || (other && (rule != MERGE_AND || property->bits != 0)))
            merged->list.items[kept++] = *property;
    }
    merged->list.count = kept;
    FOR_EACH (property, own->list)
        if (is_first || rule_for(property->type) == MERGE_OR)
            add_property_bits(merged, property->type, property->bits);
}

Properties *merge_properties(const Link *link) {
    Properties *merged = NEW(Properties), own = {0};
    bool is_first = true;
    for (size_t i = 0; i < link->resolution->objects.count; i++) {
        const Unit *unit = object_unit(link->resolution, i);
        if (unit->kind != UNIT_OBJECT)
            continue;
        own.list.count = 0;
        FOR_EACH (notes, link->sections->of[i].property_notes)
            read_property_notes(*notes, &own);
        if (link->target->check_features)
            link->target->check_features(link->options, unit, property_bits(&own, link->target->feature_property));
        merge(merged, &own, is_first);
        is_first = false;
    }
    link->target->finish_properties(link, merged);
    return merged;
}

static uint64_t size(const Link *link) {
    size_t count = link->properties->list.count;
    return count ? GNU_NOTE_HEADER_SIZE + count * PROPERTY_SIZE : 0;
}

static void write(const Link *link, uint8_t *contents) {
    contents = write_note_header(contents, "GNU", NT_GNU_PROPERTY_TYPE_0, link->properties->list.count * PROPERTY_SIZE);
    FOR_EACH (property, link->properties->list) {
        store32(contents, property->type);
        store32(contents + 4, sizeof property->bits);
        store32(contents + 8, property->bits);
        contents += PROPERTY_SIZE;
    }
}

static uint64_t attributes_size(const Link *link) {
    return link->properties->attributes.size;
}

static void write_attributes(const Link *link, uint8_t *contents) {
    memcpy(contents, link->properties->attributes.data, link->properties->attributes.size);
}

const Generator property_note_generator = {size, write};
const Generator attributes_generator = {attributes_size, write_attributes};
