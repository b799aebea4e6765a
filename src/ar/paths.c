#include "paths.h"

#include "parallel.h"

#include <limits.h>
#include <stdlib.h>

static const char *folder_of(const char *path) {
    size_t size = (size_t)(base_name(path) - path);
    return size == 0 ? "." : arena_text((Str){path, size > 1 ? size - 1 : size});
}

const char *canonical_path(const char *path) {
    char *resolved = realpath(path, NULL);
    if (resolved) {
        path = arena_text(str_of(resolved));
        free(resolved);
        return path;
    }
    if (text_equal(path, ".") || text_equal(path, "/") || strlen(path) >= PATH_MAX)
        return path;
    const char *folder = canonical_path(folder_of(path)), *name = base_name(path);
    if (text_equal(name, ".."))
        return folder_of(folder);
    if (text_equal(name, ".") || text_equal(name, ""))
        return folder;
    return arena_format("%s%s%s", folder, ends_with(folder, "/") ? "" : "/", name);
}

// Both are canonical, and `folder` ends in a slash.
static const char *path_from(const char *folder, const char *path) {
    size_t shared = 0;
    for (size_t i = 0; folder[i] && folder[i] == path[i]; i++)
        if (folder[i] == '/')
            shared = i + 1;
    path += shared;
    for (const char *rest = folder + shared; *rest; rest++)
        if (*rest == '/')
            path = arena_format("../%s", path);
    return path;
}

typedef struct {
    const char *folder;
    Members members;
} Linking;

static void link_task(void *context, size_t index) {
    const Linking *linking = context;
    Member *member = linking->members.items[index];
    if (!member->link)
        member->link = member->path[0] == '/' ? member->path : path_from(linking->folder, canonical_path(member->path));
}

void link_thin_members(const char *archive_path, Members members) {
    const char *folder = canonical_path(folder_of(archive_path));
    Linking linking = {ends_with(folder, "/") ? folder : arena_format("%s/", folder), members};
    parallel_for(members.count, link_task, &linking);
}
