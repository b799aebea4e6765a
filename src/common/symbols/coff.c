// COFF objects in their ordinary and "big" forms, and the short members of import libraries.
#include "readers.h"

#define EXTENDED_MAGIC "\0\0\xff\xff" // then a version: 0 for an import
#define BIG_OBJECT_CLASS "\xc7\xa1\xba\xd1\xee\xba\xa9\x4b\xaf\x20\xfa\xf6\x6a\xa4\xdc\xb8"

enum { HEADER_SECTION_COUNT = 2, HEADER_SYMBOLS = 8, HEADER_OPTIONAL_SIZE = 16, HEADER_SIZE = 20 };
enum { SECTION_FLAGS = 36, SECTION_SIZE = 40 };
enum { EXTENDED_VERSION = 4, EXTENDED_MACHINE = 6, IMPORT_NAMES_SIZE = 12, IMPORT_TYPE = 18, IMPORT_DATA = 1 };
enum { BIG_CLASS = 12, BIG_SYMBOLS = 48, BIG_HEADER_SIZE = 56 };

// A symbol: name (8 bytes), value (4), section (2, or 4 in a big object), type (2), class (1), auxiliary records (1).
enum { SYMBOL_VALUE = 8, SYMBOL_SECTION = 12, SYMBOL_SIZE = 18, BIG_SYMBOL_SIZE = 20 };
enum { CLASS_EXTERNAL = 2, CLASS_WEAK_EXTERNAL = 105, WEAK_SEARCH_ALIAS = 3, SECTION_IS_COMDAT = 0x1000 };

enum { I386 = 0x14c, ARM = 0x1c0, THUMB = 0x1c4, AMD64 = 0x8664, ARM64 = 0xaa64, ARM64EC = 0xa641, ARM64X = 0xa64e };

static const char corrupt[] = "COFF file is truncated or corrupt";

typedef struct {
    Bytes bytes, entries, strings;
    uint64_t header_size, entry_size;
} Coff;

static Error read_import(Bytes bytes, ObjectSymbols *symbols) {
    Str name;
    if (!string_at(bytes, HEADER_SIZE, &name))
        return corrupt;
    add_symbol(symbols, str_of(arena_format("__imp_%s", name.data)), SYMBOL_DEFINED);
    if ((bytes.data[IMPORT_TYPE] & 3) != IMPORT_DATA)
        add_symbol(symbols, name, SYMBOL_DEFINED);
    return NULL;
}

// `fields` are the offset and the count of the symbols. The strings follow those, and start with their own size.
static bool find_tables(Coff *file, const uint8_t *fields) {
    uint64_t offset = load32(fields), size = file->entry_size * load32(fields + 4);
    if (offset == 0)
        return true;
    return part_of(file->bytes, offset, size, &file->entries) && range_fits(offset + size, 4, file->bytes.size) &&
           part_of(file->bytes, offset + size, load32(file->bytes.data + offset + size), &file->strings);
}

static bool is_comdat(const Coff *file, uint64_t section) {
    uint64_t header = file->header_size + (section - 1) * SECTION_SIZE;
    return range_fits(header, SECTION_SIZE, file->bytes.size) &&
           (load32(file->bytes.data + header + SECTION_FLAGS) & SECTION_IS_COMDAT);
}

static SymbolKind external_kind(const Coff *file, const uint8_t *entry) {
    uint32_t section =
        file->entry_size == SYMBOL_SIZE ? load16(entry + SYMBOL_SECTION) : load32(entry + SYMBOL_SECTION);
    if (section != 0)
        return symbol_kind(true, is_comdat(file, section));
    return load32(entry + SYMBOL_VALUE) ? SYMBOL_COMMON : SYMBOL_UNDEFINED;
}

static Error read_table(const Coff *file, ObjectSymbols *symbols) {
    for (uint64_t offset = 0, size; offset < file->entries.size; offset += size) {
        const uint8_t *entry = file->entries.data + offset, *auxiliary = entry + file->entry_size;
        uint8_t storage_class = auxiliary[-2], auxiliary_count = auxiliary[-1];
        size = file->entry_size * (1 + auxiliary_count);
        if (!range_fits(offset, size, file->entries.size))
            return corrupt;
        if (storage_class != CLASS_EXTERNAL && storage_class != CLASS_WEAK_EXTERNAL)
            continue;
        Str name = {(const char *)entry, strnlen((const char *)entry, 8)};
        if (load32(entry) == 0 && !string_at(file->strings, load32(entry + 4), &name))
            return corrupt;
        if (storage_class == CLASS_EXTERNAL)
            add_symbol(symbols, name, external_kind(file, entry));
        else
            add_symbol(symbols, name, symbol_kind(auxiliary_count && load32(auxiliary + 4) == WEAK_SEARCH_ALIAS, true));
    }
    return NULL;
}

static uint16_t machine_of(Bytes bytes) {
    return load16(bytes.data + (bytes_start_with(bytes, STR(EXTENDED_MAGIC)) ? EXTENDED_MACHINE : 0));
}

static bool has_common_machine(Bytes bytes) {
    static const uint16_t machines[] = {I386, ARM, THUMB, AMD64, ARM64, ARM64EC, ARM64X};
    for (size_t i = 0; i < COUNT_OF(machines); i++)
        if (machine_of(bytes) == machines[i])
            return true;
    return false;
}

static bool is_big_object(Bytes bytes) {
    return bytes.size >= BIG_HEADER_SIZE &&
           memcmp(bytes.data + BIG_CLASS, BIG_OBJECT_CLASS, sizeof BIG_OBJECT_CLASS - 1) == 0;
}

// COFF has no magic: an object starts with its machine, and has no optional header. With a rare machine, or none as in
// Microsoft's OLDNAMES.lib, its last table must also end where the file does.
bool is_coff(Bytes bytes) {
    if (bytes.size < HEADER_SIZE)
        return false;
    if (bytes_start_with(bytes, STR(EXTENDED_MAGIC)))
        return has_common_machine(bytes) || is_big_object(bytes) ||
               (load16(bytes.data + EXTENDED_VERSION) == 0 && bytes.size > HEADER_SIZE &&
                load32(bytes.data + IMPORT_NAMES_SIZE) == bytes.size - HEADER_SIZE);
    if (load16(bytes.data + HEADER_OPTIONAL_SIZE) != 0 ||
        (load16(bytes.data + HEADER_SECTION_COUNT) == 0 && load32(bytes.data + HEADER_SYMBOLS) == 0))
        return false;
    Coff file = {bytes, .entry_size = SYMBOL_SIZE};
    return has_common_machine(bytes) || (find_tables(&file, bytes.data + HEADER_SYMBOLS) && file.entries.size != 0 &&
                                         file.strings.data + file.strings.size == bytes.data + bytes.size);
}

Error read_coff_symbols(Bytes bytes, ObjectSymbols *symbols) {
    symbols->family = FAMILY_COFF;
    if (machine_of(bytes) == ARM64EC || machine_of(bytes) == ARM64X)
        return "ARM64EC objects need a kind of index that is not supported";
    if (!bytes_start_with(bytes, STR(EXTENDED_MAGIC))) {
        Coff file = {bytes, .header_size = HEADER_SIZE, .entry_size = SYMBOL_SIZE};
        return find_tables(&file, bytes.data + HEADER_SYMBOLS) ? read_table(&file, symbols) : corrupt;
    }
    if (load16(bytes.data + EXTENDED_VERSION) == 0)
        return read_import(bytes, symbols);
    if (bytes.size < BIG_HEADER_SIZE)
        return corrupt;
    if (!is_big_object(bytes))
        return "the symbols of an object compiled with MSVC's /GL cannot be read";
    Coff file = {bytes, .header_size = BIG_HEADER_SIZE, .entry_size = BIG_SYMBOL_SIZE};
    return find_tables(&file, bytes.data + BIG_SYMBOLS) ? read_table(&file, symbols) : corrupt;
}
