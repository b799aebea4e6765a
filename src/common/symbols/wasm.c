// A WebAssembly object lists its symbols in the custom section "linking". An undefined one is named by its import.
#include "readers.h"

#include "uleb128.h"

#define MAGIC "\0asm\1\0\0\0"

enum { CUSTOM_SECTION = 0, IMPORT_SECTION = 2, SYMBOL_TABLE_SUBSECTION = 8 };
enum { IMPORT_FUNCTION, IMPORT_TABLE, IMPORT_MEMORY, IMPORT_GLOBAL, IMPORT_TAG, IMPORT_KIND_COUNT };
enum { FUNCTION, DATA, GLOBAL, SECTION, TAG, TABLE };
enum { IS_WEAK = 0x1, IS_LOCAL = 0x2, IS_UNDEFINED = 0x10, HAS_OWN_NAME = 0x40 };
enum { HAS_MAXIMUM = 0x1, HAS_PAGE_SIZE = 0x8 };

// Once it has failed it is empty and gives zeros, so one check after a run of reads is enough.
typedef struct {
    Bytes rest;
    bool has_failed;
} Reader;

typedef struct {
    VECTOR(Str) names[IMPORT_KIND_COUNT];
} Imports;

static void fail(Reader *reader) {
    *reader = (Reader){.has_failed = true};
}

// The bytes that give kinds and types are all below 128, so it reads those too.
static uint64_t read_number(Reader *reader) {
    uint64_t value;
    if (uleb128_read(&reader->rest, &value))
        return value;
    fail(reader);
    return 0;
}

static void skip_numbers(Reader *reader, unsigned count) {
    while (count-- > 0)
        read_number(reader);
}

// A size, and that many bytes.
static Reader read_part(Reader *reader) {
    uint64_t size = read_number(reader);
    Reader part = {0};
    if (!reader->has_failed && part_of(reader->rest, 0, size, &part.rest))
        reader->rest = (Bytes){reader->rest.data + size, reader->rest.size - size};
    else
        fail(reader);
    return part;
}

static Str read_name(Reader *reader) {
    Bytes name = read_part(reader).rest;
    return name.size == 0 ? STR("") : (Str){(const char *)name.data, strnlen((const char *)name.data, name.size)};
}

static void skip_limits(Reader *reader) {
    uint64_t flags = read_number(reader);
    skip_numbers(reader, 1U + ((flags & HAS_MAXIMUM) != 0) + ((flags & HAS_PAGE_SIZE) != 0));
}

static void read_imports(Reader *reader, Imports *imports) {
    static const unsigned type_sizes[] = {
        [IMPORT_FUNCTION] = 1, [IMPORT_TABLE] = 1, [IMPORT_MEMORY] = 0, [IMPORT_GLOBAL] = 2, [IMPORT_TAG] = 2};
    for (uint64_t left = read_number(reader); left > 0 && !reader->has_failed; left--) {
        read_name(reader); // of the module
        Str name = read_name(reader);
        uint64_t kind = read_number(reader);
        if (kind >= IMPORT_KIND_COUNT) {
            fail(reader);
            return;
        }
        PUSH(imports->names[kind], name);
        skip_numbers(reader, type_sizes[kind]);
        if (kind == IMPORT_TABLE || kind == IMPORT_MEMORY)
            skip_limits(reader);
    }
}

static Str read_symbol_name(Reader *reader, const Imports *imports, uint64_t kind, uint64_t flags) {
    static const unsigned import_kinds[] = {
        [FUNCTION] = IMPORT_FUNCTION, [GLOBAL] = IMPORT_GLOBAL, [TAG] = IMPORT_TAG, [TABLE] = IMPORT_TABLE};
    if (kind == DATA) {
        Str name = read_name(reader);
        skip_numbers(reader, flags & IS_UNDEFINED ? 0 : 3); // segment, offset and size
        return name;
    }
    uint64_t index = read_number(reader);
    if (kind == SECTION)
        return STR("");
    if (kind <= TABLE && (!(flags & IS_UNDEFINED) || (flags & HAS_OWN_NAME)))
        return read_name(reader);
    if (kind <= TABLE && index < imports->names[import_kinds[kind]].count)
        return imports->names[import_kinds[kind]].items[index];
    fail(reader);
    return STR("");
}

static void read_table(Reader *reader, const Imports *imports, ObjectSymbols *symbols) {
    for (uint64_t left = read_number(reader); left > 0 && !reader->has_failed; left--) {
        uint64_t kind = read_number(reader), flags = read_number(reader);
        Str name = read_symbol_name(reader, imports, kind, flags);
        if (!(flags & IS_LOCAL))
            add_symbol(symbols, name, symbol_kind(!(flags & IS_UNDEFINED), flags & IS_WEAK));
    }
}

// A version, and then subsections.
static void read_linking(Reader *reader, const Imports *imports, ObjectSymbols *symbols) {
    symbols->family = FAMILY_WASM;
    for (read_number(reader); reader->rest.size != 0;) {
        uint64_t type = read_number(reader);
        Reader subsection = read_part(reader);
        if (type == SYMBOL_TABLE_SUBSECTION)
            read_table(&subsection, imports, symbols);
        if (subsection.has_failed)
            fail(reader);
    }
}

bool is_wasm(Bytes bytes) {
    return bytes_start_with(bytes, STR(MAGIC));
}

// A linked module has no such section, and is no object.
Error read_wasm_symbols(Bytes bytes, ObjectSymbols *symbols) {
    Reader file = {.rest = {bytes.data + STR(MAGIC).size, bytes.size - STR(MAGIC).size}};
    Imports imports = {0};
    while (file.rest.size != 0) {
        uint64_t id = read_number(&file);
        Reader section = read_part(&file);
        if (id == IMPORT_SECTION)
            read_imports(&section, &imports);
        else if (id == CUSTOM_SECTION && str_equal(read_name(&section), STR("linking")))
            read_linking(&section, &imports, symbols);
        if (section.has_failed)
            fail(&file);
    }
    return file.has_failed ? "WebAssembly file is truncated or corrupt" : NULL;
}
