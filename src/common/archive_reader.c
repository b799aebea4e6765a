#include "archive_reader.h"

#include <inttypes.h>

// No path is longer. Without a limit, headers that share one vast name would take quadratic time and memory.
enum { LONGEST_NAME = 4096 };

static Error corrupt_member(uint64_t offset, const char *fault) {
    return arena_format("corrupt archive: the member at offset %" PRIu64 " %s", offset, fault);
}

static Str without_trailing(Str text, char padding) {
    while (text.size != 0 && text.data[text.size - 1] == padding)
        text.size--;
    return text;
}

static Str without_final_slash(Str name) {
    name.size -= name.size > 1 && name.data[name.size - 1] == '/';
    return name;
}

static Str after(Str text, size_t count) {
    return (Str){text.data + count, text.size - count};
}

static bool has_prefix(Str text, Str prefix) {
    return bytes_start_with((Bytes){(const uint8_t *)text.data, text.size}, prefix);
}

// Fields are too short to overflow.
static Str take_digits(Str text, unsigned base, uint64_t *number) {
    for (*number = 0; text.size != 0 && (unsigned)(text.data[0] - '0') < base; text = after(text, 1))
        *number = *number * base + (unsigned)(text.data[0] - '0');
    return text;
}

bool archive_parse_number(Str field, unsigned base, uint64_t *number) {
    while (field.size != 0 && field.data[0] == ' ')
        field = after(field, 1);
    return without_trailing(take_digits(field, base, number), ' ').size == 0;
}

static bool is_long_name_reference(Str field) {
    return field.size > 1 && field.data[0] == '/' && field.data[1] >= '0' && field.data[1] <= '9';
}

// "/OFFSET", or in a thin archive "/OFFSET:NESTED_OFFSET". GNU ar can leave a stray slash at the end of the field.
static Error read_long_name(const Archive *archive, Str field, ArchiveMember *member) {
    uint64_t offset;
    Str rest = take_digits(after(field, 1), 10, &offset);
    if (archive->is_thin && has_prefix(rest, STR(":")))
        take_digits(after(rest, 1), 10, &member->nested_offset);
    if (offset >= archive->long_names.size)
        return corrupt_member(member->offset, "has a name outside the table of long names");
    Str name = after(archive->long_names, offset);
    name.size = min_u64(name.size, LONGEST_NAME + strlen("/\n"));
    const char *end = memchr(name.data, archive->format == ARCHIVE_COFF ? '\0' : '\n', name.size);
    name.size = strnlen(name.data, end ? (size_t)(end - name.data) : name.size);
    member->name = without_final_slash(name);
    if (member->name.size > LONGEST_NAME)
        return corrupt_member(member->offset, arena_format("has a name of more than %d bytes", LONGEST_NAME));
    return NULL;
}

static Error read_bsd_name(Str field, ArchiveMember *member) {
    uint64_t size;
    if (!archive_parse_number(after(field, strlen(ARCHIVE_BSD_NAME)), 10, &size) || size > member->contents.size)
        return corrupt_member(member->offset, "has a name of a wrong size");
    const char *name = (const char *)member->contents.data;
    member->name = (Str){name, strnlen(name, size)};
    member->contents = (Bytes){member->contents.data + size, member->contents.size - size};
    return NULL;
}

static bool is_gnu_special(Str name) {
    return has_prefix(name, STR("/")) && (str_equal(name, STR("/")) || str_equal(name, STR("//")) ||
                                          str_equal(name, STR("/SYM64/")) || has_prefix(name, STR("/<")));
}

// Some tools leave a few line breaks or NULs after the last member.
static bool is_final_padding(Bytes bytes, uint64_t offset) {
    if (range_fits(offset, sizeof(ArchiveHeader), bytes.size))
        return false;
    while (offset < bytes.size && (bytes.data[offset] == '\n' || bytes.data[offset] == '\0'))
        offset++;
    return offset == bytes.size;
}

static Error read_member(const Archive *archive, uint64_t offset, ArchiveMember *member) {
    *member = (ArchiveMember){.offset = offset};
    if (!range_fits(offset, sizeof(ArchiveHeader), archive->bytes.size))
        return arena_format("archive is truncated: the header at offset %" PRIu64 " is incomplete", offset);
    const ArchiveHeader *header = archive_header(archive, member);
    uint64_t start = offset + sizeof(ArchiveHeader), size;
    if (memcmp(header->end, ARCHIVE_HEADER_END, sizeof header->end) != 0)
        return corrupt_member(offset, "has no valid header");
    if (!archive_parse_number(ARCHIVE_FIELD(header, size), 10, &size))
        return corrupt_member(offset, "has a size that is not a number");

    Str field = without_trailing(ARCHIVE_FIELD(header, name), ' ');
    bool is_special = is_gnu_special(field), is_stored = is_special || !archive->is_thin;
    if (is_stored && !range_fits(start, size, archive->bytes.size))
        return arena_format("archive is truncated: the member at offset %" PRIu64 " is incomplete", offset);
    member->contents = (Bytes){is_stored ? archive->bytes.data + start : NULL, size};
    member->next = is_stored ? start + align_up(size, 2) : start;
    if (is_final_padding(archive->bytes, member->next))
        member->next = archive->bytes.size;

    if (is_long_name_reference(field))
        return read_long_name(archive, field, member);
    if (is_stored && field.size > strlen(ARCHIVE_BSD_NAME) && has_prefix(field, STR(ARCHIVE_BSD_NAME)))
        return read_bsd_name(field, member);
    field.size = strnlen(field.data, field.size);
    member->name = is_special ? field : without_final_slash(field);
    return NULL;
}

static void set_index(Archive *archive, ArchiveFormat format, unsigned word_size, Bytes index) {
    archive->has_index = true;
    archive->format = format;
    archive->index = index;
    archive->index_word_size = word_size;
}

// A file may have the name of a BSD index, but then it is not the first member, or its name field has GNU's slash.
static bool is_bsd_index(const Archive *archive, const ArchiveMember *member, Str stem) {
    Str field = ARCHIVE_FIELD(archive_header(archive, member), name);
    return member->offset == ARCHIVE_MAGIC_SIZE && has_prefix(member->name, stem) &&
           (member->name.size == stem.size || str_equal(after(member->name, stem.size), STR(" SORTED"))) &&
           (has_prefix(field, STR(ARCHIVE_BSD_NAME)) || !memchr(field.data, '/', field.size));
}

// False if the member is an ordinary one.
static bool take_special_member(Archive *archive, const ArchiveMember *member) {
    Str name = member->name;
    if (!member->contents.data)
        return false;
    if (str_equal(name, STR("/")) && archive->has_index && archive->format == ARCHIVE_GNU)
        archive->format = ARCHIVE_COFF;
    else if (str_equal(name, STR("/")))
        set_index(archive, ARCHIVE_GNU, 4, member->contents);
    else if (str_equal(name, STR("/SYM64/")))
        set_index(archive, ARCHIVE_GNU, 8, member->contents);
    else if (str_equal(name, STR("//")))
        archive->long_names = (Str){(const char *)member->contents.data, member->contents.size};
    else if (is_bsd_index(archive, member, STR("__.SYMDEF")))
        set_index(archive, ARCHIVE_BSD, 4, member->contents);
    else if (is_bsd_index(archive, member, STR("__.SYMDEF_64")))
        set_index(archive, ARCHIVE_BSD, 8, member->contents);
    else
        return is_gnu_special(name);
    return true;
}

bool archive_has_magic(Bytes bytes) {
    return bytes_start_with(bytes, STR(ARCHIVE_MAGIC)) || bytes_start_with(bytes, STR(ARCHIVE_THIN_MAGIC));
}

Error archive_open(Bytes bytes, Archive *archive) {
    *archive = (Archive){.bytes = bytes,
                         .is_thin = bytes_start_with(bytes, STR(ARCHIVE_THIN_MAGIC)),
                         .first_member = ARCHIVE_MAGIC_SIZE};
    if (!archive_has_magic(bytes))
        return "not an archive";
    while (archive->first_member < bytes.size) {
        ArchiveMember member;
        Error error = read_member(archive, archive->first_member, &member);
        if (error || !take_special_member(archive, &member))
            return error;
        archive->first_member = member.next;
    }
    return NULL;
}

Error archive_member_at(const Archive *archive, uint64_t offset, ArchiveMember *member) {
    Error error = read_member(archive, offset, member);
    return !error && is_gnu_special(member->name) ? corrupt_member(offset, "is a table that belongs at the front")
                                                  : error;
}

Error archive_read_members(const Archive *archive, ArchiveMembers *members) {
    ArchiveMember member;
    for (uint64_t offset = archive->first_member; offset < archive->bytes.size; offset = member.next) {
        Error error = archive_member_at(archive, offset, &member);
        if (error)
            return error;
        PUSH(*members, member);
    }
    return NULL;
}

static const char bad_index[] = "corrupt archive: the symbol index is malformed";

static uint64_t index_word(const Archive *archive, uint64_t offset) {
    const uint8_t *place = archive->index.data + offset;
    bool is_wide = archive->index_word_size == 8;
    if (archive->format == ARCHIVE_BSD)
        return is_wide ? load64(place) : load32(place);
    return is_wide ? __builtin_bswap64(load64(place)) : __builtin_bswap32(load32(place));
}

static ArchiveSymbol *append_symbols(ArchiveSymbols *symbols, size_t count) {
    size_t old_count = symbols->count;
    symbols->count = symbols->capacity = old_count + count;
    symbols->items =
        arena_copy(symbols->items, old_count * sizeof(ArchiveSymbol), symbols->count * sizeof(ArchiveSymbol));
    return symbols->items + old_count;
}

// A count, that many member offsets, and that many names.
static Error read_gnu_index(const Archive *archive, ArchiveSymbols *symbols) {
    uint64_t word = archive->index_word_size, count = index_word(archive, 0);
    if (count >= archive->index.size / word)
        return bad_index;
    ArchiveSymbol *symbol = append_symbols(symbols, count);
    for (uint64_t i = 1, name = word * (count + 1); i <= count; i++, symbol++) {
        if (!string_at(archive->index, name, &symbol->name))
            return bad_index;
        symbol->member = index_word(archive, word * i);
        name += symbol->name.size + 1;
    }
    return NULL;
}

// The size of the entries, a name offset and a member offset for each, the size of the names, and the names.
static Error read_bsd_index(const Archive *archive, ArchiveSymbols *symbols) {
    uint64_t word = archive->index_word_size, size = index_word(archive, 0);
    if (!range_fits(2 * word, size, archive->index.size) || size % (2 * word) != 0)
        return bad_index;
    ArchiveSymbol *symbol = append_symbols(symbols, size / (2 * word));
    for (uint64_t entry = word; entry < word + size; entry += 2 * word, symbol++) {
        uint64_t name = index_word(archive, entry);
        if (name >= archive->index.size || !string_at(archive->index, 2 * word + size + name, &symbol->name))
            return bad_index;
        symbol->member = index_word(archive, entry + word);
    }
    return NULL;
}

Error archive_read_index(const Archive *archive, ArchiveSymbols *symbols) {
    if (archive->index.size == 0)
        return NULL;
    if (archive->index.size < archive->index_word_size)
        return bad_index;
    return archive->format == ARCHIVE_BSD ? read_bsd_index(archive, symbols) : read_gnu_index(archive, symbols);
}

Error archive_check_index(const Archive *archive) {
    uint64_t word = archive->index_word_size, size = archive->index.size;
    if (size == 0)
        return NULL;
    // In both forms, the first word leads to the member offset of the last entry.
    uint64_t first = size < word ? UINT64_MAX : index_word(archive, 0);
    uint64_t last = archive->format == ARCHIVE_BSD ? first : first * word;
    if (first >= size || !range_fits(last, word, size))
        return bad_index;
    if (first != 0 && index_word(archive, last) >= archive->bytes.size)
        return "archive is truncated: the symbol index names a member past its end";
    return NULL;
}

const char *archive_thin_member_path(const char *archive_path, Str name) {
    size_t folder_size = has_prefix(name, STR("/")) ? 0 : (size_t)(base_name(archive_path) - archive_path);
    char *path = arena_copy(archive_path, folder_size, folder_size + name.size + 1);
    memcpy(path + folder_size, name.data, name.size);
    return path;
}
