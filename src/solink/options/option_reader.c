#include "options/option_reader.h"

// Where a spelling is. Every link builds the index, so it is small and holds no more than finding needs.
typedef struct {
    uint16_t row;
    uint8_t start, name_start, name_size;
    uint16_t next; // the number of the next entry with the same first letter: its index plus 1, or 0
} IndexEntry;

enum { MOST_SPELLINGS = 512 };

struct OptionReader {
    const char *const *words;
    size_t count, next;
    const char *grouped_letters; // what is left of a word such as -sx
    const Spelling *letters[256];
    uint16_t first_entry[256];
    IndexEntry entries[MOST_SPELLINGS];
};

static void read_spelling(Spelling *spelling, const char *start) {
    const char *end = strchrnul(start, ','), *name = start, *after_name;
    while (*name == '-')
        name++;
    for (after_name = name; after_name < end && *after_name != ' ' && *after_name != '=' && *after_name != '[';)
        after_name++;
    spelling->text = (Str){start, (size_t)(end - start)};
    spelling->name = (Str){name, (size_t)(after_name - name)};
    size_t rest = (size_t)(end - after_name);
    if (rest == 0) {
        spelling->rule = ARGUMENT_NONE;
        spelling->placeholder = STR("");
    } else if (*after_name == '[') {
        spelling->rule = ARGUMENT_OPTIONAL;
        spelling->placeholder = (Str){after_name + strlen("[="), rest - strlen("[=]")};
    } else {
        spelling->rule = ARGUMENT_REQUIRED;
        spelling->placeholder = (Str){after_name + 1, rest - 1};
    }
}

bool spelling_next(Spelling *spelling) {
    const char *next = spelling->text.data ? spelling->text.data + spelling->text.size : spelling->row->spellings;
    if (*next == '\0')
        return false;
    read_spelling(spelling, *next == ',' ? next + strlen(", ") : next);
    return true;
}

static const Spelling *keep(Spelling spelling) {
    return arena_copy(&spelling, sizeof spelling, sizeof spelling);
}

OptionReader *option_reader_start(const char *const *words, size_t count) {
    OptionReader *reader = NEW(OptionReader);
    reader->words = words;
    reader->count = count;
    OptionTable table = option_table();
    uint16_t entry_count = 0;
    FOR_EACH (row, table) {
        for (Spelling spelling = {.row = row}; spelling_next(&spelling) && entry_count < MOST_SPELLINGS;) {
            uint8_t letter = (uint8_t)spelling.name.data[0];
            if (spelling.name.size == 1) {
                reader->letters[letter] = keep(spelling);
                continue;
            }
            reader->entries[entry_count++] = (IndexEntry){.row = (uint16_t)(row - table.items),
                                                          .start = (uint8_t)(spelling.text.data - row->spellings),
                                                          .name_start = (uint8_t)(spelling.name.data - row->spellings),
                                                          .name_size = (uint8_t)spelling.name.size,
                                                          .next = reader->first_entry[letter]};
            reader->first_entry[letter] = entry_count;
        }
    }
    return reader;
}

// The spelling that is `name`, or else the only one that starts with it.
static const Spelling *find_long(const OptionReader *reader, Str name, bool *is_ambiguous) {
    const OptionRow *rows = option_table().items;
    const IndexEntry *found = NULL, *entry;
    for (uint16_t number = reader->first_entry[(uint8_t)name.data[0]]; number != 0; number = entry->next) {
        entry = &reader->entries[number - 1];
        const OptionRow *row = &rows[entry->row];
        if (entry->name_size < name.size || memcmp(row->spellings + entry->name_start, name.data, name.size) != 0)
            continue;
        if (entry->name_size == name.size) {
            found = entry;
            *is_ambiguous = false;
            break;
        }
        if (row->origin == GNU) {
            *is_ambiguous |= found != NULL;
            found = entry;
        }
    }
    if (!found || *is_ambiguous)
        return NULL;
    Spelling spelling = {.row = &rows[found->row]};
    read_spelling(&spelling, spelling.row->spellings + found->start);
    return keep(spelling);
}

// `joined` is the argument within the option's own word, or NULL.
static Error take_argument(OptionReader *reader, Option *option, const char *joined) {
    const Spelling *spelling = option->spelling;
    if (spelling->row->action.kind == ACTION_REFUSE)
        return arena_format("option '%s' is not supported; " OPT_OUT_ADVICE, option->word);
    if (joined && spelling->rule == ARGUMENT_NONE)
        return arena_format("option '%s' takes no argument", option->word);
    if (!joined && spelling->rule == ARGUMENT_REQUIRED) {
        if (reader->next == reader->count)
            return arena_format("option '%s' needs an argument", option->word);
        joined = reader->words[reader->next++];
    }
    option->argument = joined;
    return NULL;
}

static bool are_all_flags(const OptionReader *reader, const char *letters) {
    for (; *letters; letters++) {
        const Spelling *spelling = reader->letters[(uint8_t)*letters];
        if (!spelling || spelling->rule != ARGUMENT_NONE || spelling->row->action.kind == ACTION_REFUSE)
            return false;
    }
    return true;
}

static Error unknown_option(const Option *option) {
    return arena_format("unknown option '%s'", option->word);
}

static Error read_letter(OptionReader *reader, Option *option, const char *letters) {
    option->spelling = reader->letters[(uint8_t)letters[0]];
    if (!option->spelling)
        return unknown_option(option);
    const char *rest = letters[1] ? letters + 1 : NULL;
    if (!rest || option->spelling->rule != ARGUMENT_NONE || option->spelling->row->action.kind == ACTION_REFUSE)
        return take_argument(reader, option, rest);
    reader->grouped_letters = rest;
    return are_all_flags(reader, rest) ? NULL : unknown_option(option);
}

static Error read_option(OptionReader *reader, Option *option) {
    const char *word = option->word;
    bool has_two_dashes = word[1] == '-';
    if (!has_two_dashes && (word[2] == '\0' || word[1] == 'l' || word[1] == 'o'))
        return read_letter(reader, option, word + 1);

    const char *name = word + 1 + has_two_dashes, *equals = strchrnul(name, '=');
    bool is_ambiguous = false;
    option->spelling = find_long(reader, (Str){name, (size_t)(equals - name)}, &is_ambiguous);
    if (option->spelling)
        return take_argument(reader, option, *equals ? equals + 1 : NULL);
    if (is_ambiguous)
        return arena_format("option '%s' is ambiguous: it starts several options", word);
    return has_two_dashes ? unknown_option(option) : read_letter(reader, option, name);
}

bool option_reader_next(OptionReader *reader, Option *option, Error *error) {
    const char *letters = reader->grouped_letters;
    *error = NULL;
    if (letters) {
        reader->grouped_letters = NULL;
        *option = (Option){.word = reader->words[reader->next - 1]};
        *error = read_letter(reader, option, letters);
        return !*error;
    }
    if (reader->next == reader->count)
        return false;
    const char *word = reader->words[reader->next++];
    *option = (Option){.word = word};
    if (word[0] == '-' && word[1] != '\0')
        *error = read_option(reader, option);
    else
        option->argument = word;
    return !*error;
}

bool keyword_find(const char *word, Option *option) {
    const char *equals = strchrnul(word, '=');
    Str name = {word, (size_t)(equals - word)};
    OptionTable table = keyword_table();
    FOR_EACH (row, table) {
        for (Spelling spelling = {.row = row}; spelling_next(&spelling);) {
            if (str_equal(spelling.name, name) && (spelling.rule == ARGUMENT_REQUIRED) == (*equals == '=')) {
                *option = (Option){keep(spelling), arena_format("-z %s", word), *equals ? equals + 1 : NULL};
                return true;
            }
        }
    }
    return false;
}
