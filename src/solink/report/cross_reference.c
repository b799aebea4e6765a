#include "report/cross_reference.h"

#include "parallel.h"
#include "resolve/bindings.h"

#include <stdlib.h>

enum { FILE_COLUMN = 50, ROWS_PER_TASK = 1024 };

typedef struct {
    uint32_t id;
    const char *name;
    TextList files;
} Row;

typedef struct {
    const Link *link;
    VECTOR(Row) rows;
} Table;

static void add_mentions(const Table *table, const uint32_t *row_of, const Unit *unit) {
    const Resolution *resolution = table->link->resolution;
    const char *file = unit_name(unit);
    for (uint32_t i = 0; i < unit_global_count(unit); i++) {
        uint32_t name =
            unit->kind == UNIT_LIBRARY ? unit->mentions[i].name : resolved_name(resolution, &unit->mentions[i]);
        Row *row = row_of[name] ? &table->rows.items[row_of[name] - 1] : NULL;
        if (!row || (row->files.count != 0 && row->files.items[row->files.count - 1] == file))
            continue;
        PUSH(row->files, file);
        const Symbol *symbol = &resolution->symbols[name];
        if (symbol->rank != RANK_UNDEFINED && defining_unit(resolution, symbol) == unit) {
            memmove(row->files.items + 1, row->files.items, (row->files.count - 1) * sizeof file);
            row->files.items[0] = file;
        }
    }
}

static void name_task(void *context, size_t task) {
    const Table *table = context;
    Range range = task_range(task, ROWS_PER_TASK, table->rows.count);
    for (size_t i = range.begin; i < range.end; i++)
        table->rows.items[i].name = shown_symbol(table->link, table->rows.items[i].id);
}

static int compare_rows(const void *left, const void *right) {
    const Row *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order != 0 ? order : a->id < b->id ? -1 : 1;
}

void write_cross_reference(const Link *link, Document *document) {
    const Resolution *resolution = link->resolution;
    Table table = {link};
    uint32_t *row_of = NEW_ARRAY(uint32_t, resolution->symbol_limit); // by name, from 1
    for (uint32_t id = 0; id < link->bindings->count; id++) {
        if (link->bindings->symbols[id].name != 0) {
            PUSH(table.rows, (Row){id});
            row_of[link->bindings->symbols[id].name] = (uint32_t)table.rows.count;
        }
    }
    FOR_EACH (object, resolution->objects)
        add_mentions(&table, row_of, object->unit);
    FOR_EACH (library, resolution->libraries)
        if (library->state == LIBRARY_NEEDED)
            add_mentions(&table, row_of, library->unit);
    parallel_for(divide_up(table.rows.count, ROWS_PER_TASK), name_task, &table);
    SORT(table.rows, compare_rows);

    FILE *out = document_add_part(document);
    fprintf(out, "\nCross Reference Table\n\n%-*sFile\n", FILE_COLUMN, "Symbol");
    FOR_EACH (row, table.rows)
        for (size_t i = 0; i < row->files.count; i++)
            fprintf(out, "%-*s %s\n", FILE_COLUMN - 1, i == 0 ? row->name : "", row->files.items[i]);
}
