// .riscv.attributes: what each object assumes of the CPU and of the code around it. The output has their union.
//
// The section is 'A', then for each vendor a size, its name, and lists. A list is a scope, a size, and pairs of a tag
// and a value. The value is text if the tag is odd, and otherwise a number.
#include "arch/riscv64/isa.h"
#include "arch/riscv64/riscv64.h"

#include "diag.h"
#include "uleb128.h"

#define VENDOR "riscv"
#define CORRUPT "corrupt attributes: .riscv.attributes is cut short"

enum { FORMAT = 'A', SCOPE_FILE = 1, SIZE_BYTES = 4 };
enum {
    TAG_STACK_ALIGNMENT = 4,
    TAG_ARCHITECTURE = 5,
    TAG_UNALIGNED_ACCESS = 6,
    TAG_PRIVILEGED_MAJOR = 8, // this and the next two are obsolete
    TAG_PRIVILEGED_MINOR = 10,
    TAG_PRIVILEGED_REVISION = 12,
    TAG_ATOMIC_ABI = 14,
    TAG_X3_USE = 16,
    TAG_LIMIT,
};
enum { ATOMIC_A6S = 2 }; // works beside either of the others
enum { X3_GLOBAL_POINTER = 1 };

typedef struct {
    Isa isa;
    uint64_t numbers[TAG_LIMIT]; // 0 says nothing
    const Unit *sources[TAG_LIMIT];
} Attributes;

static Error merge_number(Attributes *merged, const Unit *unit, uint64_t tag, uint64_t value) {
    if (tag < TAG_STACK_ALIGNMENT || tag >= TAG_LIMIT || value == 0 || value == merged->numbers[tag])
        return NULL;
    uint64_t old = merged->numbers[tag];
    if (old == 0 || (tag == TAG_ATOMIC_ABI && old == ATOMIC_A6S)) {
        merged->numbers[tag] = value;
        merged->sources[tag] = unit;
        return NULL;
    }
    const char *subject = tag == TAG_STACK_ALIGNMENT                     ? "stack alignment"
                          : tag == TAG_ATOMIC_ABI && value != ATOMIC_A6S ? "atomic ABI"
                          : tag == TAG_X3_USE                            ? "use of register x3"
                                                                         : NULL;
    return subject ? arena_format("its %s is %llu, but that of %s is %llu", subject, (unsigned long long)value,
                                  unit_name(merged->sources[tag]), (unsigned long long)old)
                   : NULL;
}

static Error merge_list(Attributes *merged, const Unit *unit, Bytes list) {
    Error error = NULL;
    while (!error && list.size != 0) {
        uint64_t tag, value;
        if (!uleb128_read(&list, &tag))
            return CORRUPT;
        if (tag % 2 == 0) {
            error = uleb128_read(&list, &value) ? merge_number(merged, unit, tag, value) : CORRUPT;
            continue;
        }
        size_t size = strnlen((const char *)list.data, list.size) + 1;
        if (size > list.size)
            return CORRUPT;
        if (tag == TAG_ARCHITECTURE)
            error = isa_add(&merged->isa, (const char *)list.data);
        list = (Bytes){list.data + size, list.size - size};
    }
    return error;
}

// Takes from `rest` a record whose size stands at `size_offset`, and gives what follows that size.
static bool take_record(Bytes *rest, size_t size_offset, Bytes *body) {
    size_t header = size_offset + SIZE_BYTES, size = rest->size >= header ? load32(rest->data + size_offset) : 0;
    if (size < header || size > rest->size)
        return false;
    *body = (Bytes){rest->data + header, size - header};
    *rest = (Bytes){rest->data + size, rest->size - size};
    return true;
}

static Error merge_section(Attributes *merged, const Unit *unit, Bytes section) {
    if (section.data[0] != FORMAT)
        return "corrupt attributes: .riscv.attributes has an unknown format";
    Error error = NULL;
    for (Bytes rest = {section.data + 1, section.size - 1}, lists, list; !error && rest.size != 0;) {
        if (!take_record(&rest, 0, &lists))
            return CORRUPT;
        if (!bytes_start_with(lists, (Str){VENDOR, sizeof VENDOR}))
            continue;
        for (lists = (Bytes){lists.data + sizeof VENDOR, lists.size - sizeof VENDOR}; !error && lists.size != 0;) {
            bool is_for_file = lists.data[0] == SCOPE_FILE;
            error = !take_record(&lists, 1, &list) ? CORRUPT : is_for_file ? merge_list(merged, unit, list) : NULL;
        }
    }
    return error;
}

static Bytes encode(Attributes *merged) {
    const size_t list_start = 1 + SIZE_BYTES + sizeof VENDOR, pairs_start = list_start + 1 + SIZE_BYTES;
    const char *isa = isa_name(&merged->isa);
    uint8_t *section = NEW_ARRAY(uint8_t, pairs_start + strlen(isa) + (size_t)TAG_LIMIT * (1 + ULEB128_MOST_BYTES));
    uint8_t *next = section + pairs_start;
    for (unsigned tag = 0; tag < TAG_LIMIT; tag++) {
        if (tag == TAG_ARCHITECTURE && *isa)
            next = mempcpy(uleb128_write(next, tag), isa, strlen(isa) + 1);
        else if (merged->numbers[tag] != 0)
            next = uleb128_write(uleb128_write(next, tag), merged->numbers[tag]);
    }
    size_t size = (size_t)(next - section);
    section[0] = FORMAT;
    store32(section + 1, size - 1);
    memcpy(section + 1 + SIZE_BYTES, VENDOR, sizeof VENDOR);
    section[list_start] = SCOPE_FILE;
    store32(section + list_start + 1, size - list_start);
    return (Bytes){section, size == pairs_start ? 0 : size};
}

void riscv64_merge_attributes(const Link *link, Properties *properties) {
    Attributes merged = {0};
    Bytes previous = {0}; // nearly all objects say the same
    for (size_t i = 0; i < link->resolution->objects.count; i++) {
        Bytes own = link->sections->of[i].attributes;
        if (own.size == 0 || (own.size == previous.size && memcmp(own.data, previous.data, own.size) == 0))
            continue;
        previous = own;
        Error error = merge_section(&merged, object_unit(link->resolution, i), own);
        if (error)
            diag_error("%s: %s", unit_name(object_unit(link->resolution, i)), error);
    }
    properties->attributes = encode(&merged);
    properties->reserves_global_pointer = merged.numbers[TAG_X3_USE] > X3_GLOBAL_POINTER;
}
