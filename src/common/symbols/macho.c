#include "readers.h"

#define MAGIC_32 0xfeedfaceU
#define MAGIC_64 0xfeedfacfU

enum { HEADER_COMMAND_COUNT = 16, HEADER_SIZE_32 = 28, HEADER_SIZE_64 = 32 };
enum { COMMAND_SYMTAB = 2, SMALLEST_COMMAND_SIZE = 8, SYMTAB_COMMAND_SIZE = 24 };

// An nlist entry: name (4 bytes), type (1), section (1), description (2) and value (4 or 8).
enum { ENTRY_TYPE = 4, ENTRY_DESCRIPTION = 6, ENTRY_VALUE = 8 };
enum { N_EXT = 0x01, N_TYPE = 0x0e, N_STAB = 0xe0, N_WEAK_REF = 0x40, N_WEAK_DEF = 0x80 };

static const char corrupt[] = "Mach-O file is truncated or corrupt";

typedef struct {
    Bytes bytes;
    bool is_big_endian, is_64;
} MachO;

static uint32_t word_at(const MachO *file, const uint8_t *place) {
    return file->is_big_endian ? __builtin_bswap32(load32(place)) : load32(place);
}

static SymbolKind kind_of(const MachO *file, const uint8_t *entry) {
    uint8_t description = entry[ENTRY_DESCRIPTION + file->is_big_endian];
    if (entry[ENTRY_TYPE] & N_TYPE)
        return symbol_kind(true, description & N_WEAK_DEF);
    bool has_size = file->is_64 ? load64(entry + ENTRY_VALUE) : load32(entry + ENTRY_VALUE);
    return has_size ? SYMBOL_COMMON : symbol_kind(false, description & N_WEAK_REF);
}

static Error read_table(const MachO *file, const uint8_t *command, ObjectSymbols *symbols) {
    uint64_t entry_size = ENTRY_VALUE + (file->is_64 ? 8 : 4);
    Bytes entries, strings;
    if (!part_of(file->bytes, word_at(file, command + 8), entry_size * word_at(file, command + 12), &entries) ||
        !part_of(file->bytes, word_at(file, command + 16), word_at(file, command + 20), &strings))
        return corrupt;
    for (const uint8_t *entry = entries.data; entry < entries.data + entries.size; entry += entry_size) {
        if ((entry[ENTRY_TYPE] & (N_STAB | N_EXT)) != N_EXT)
            continue;
        Str name;
        if (!string_at(strings, word_at(file, entry), &name))
            return corrupt;
        add_symbol(symbols, name, kind_of(file, entry));
    }
    return NULL;
}

static bool is_magic(uint32_t word) {
    return word == MAGIC_32 || word == MAGIC_64;
}

bool is_macho(Bytes bytes) {
    return bytes.size >= 4 && (is_magic(load32(bytes.data)) || is_magic(__builtin_bswap32(load32(bytes.data))));
}

Error read_macho_symbols(Bytes bytes, ObjectSymbols *symbols) {
    symbols->family = FAMILY_MACHO;
    MachO file = {bytes, .is_big_endian = !is_magic(load32(bytes.data))};
    file.is_64 = word_at(&file, bytes.data) == MAGIC_64;
    uint64_t offset = file.is_64 ? HEADER_SIZE_64 : HEADER_SIZE_32;
    if (bytes.size < offset)
        return corrupt;
    for (uint32_t left = word_at(&file, bytes.data + HEADER_COMMAND_COUNT); left > 0; left--) {
        if (!range_fits(offset, SMALLEST_COMMAND_SIZE, bytes.size))
            return corrupt;
        uint32_t type = word_at(&file, bytes.data + offset), size = word_at(&file, bytes.data + offset + 4);
        if (size < SMALLEST_COMMAND_SIZE || !range_fits(offset, size, bytes.size))
            return corrupt;
        if (type == COMMAND_SYMTAB)
            return size < SYMTAB_COMMAND_SIZE ? corrupt : read_table(&file, bytes.data + offset, symbols);
        offset += size;
    }
    return NULL;
}
