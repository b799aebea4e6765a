#include "report/files_read.h"

#include "resolve/resolution.h"

static void add_thin_members(TextList *paths, const Resolution *resolution) {
    FOR_EACH (object, resolution->objects)
        if (object->unit->thin_path)
            PUSH(*paths, object->unit->thin_path);
}

TextList list_files_read(const Link *link) {
    TextList paths = {0};
    FOR_EACH (path, link->inputs->paths)
        PUSH(paths, *path);
    FOR_EACH (path, link->options->inputs.read_files)
        PUSH(paths, *path);
    if (link->options->report.checked_interface)
        PUSH(paths, link->options->report.checked_interface);
    if (link->resolution_before_lto)
        add_thin_members(&paths, link->resolution_before_lto);
    add_thin_members(&paths, link->resolution);
    return paths;
}
