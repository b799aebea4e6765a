#include "report/library_folders.h"

#include "text_map.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>

static int compare_names(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static TextList list_names(DIR *folder) {
    TextList names = {0};
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_type == DT_REG || entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN)
            PUSH(names, arena_text(str_of(entry->d_name)));
    SORT(names, compare_names);
    return names;
}

LibraryFolders list_library_folders(const TextList *paths) {
    LibraryFolders folders = {0};
    TextMap seen = {0};
    FOR_EACH (path, *paths) {
        char buffer[PATH_MAX];
        const char *real = realpath(*path, buffer) ? arena_text(str_of(buffer)) : NULL;
        DIR *folder = real && (*text_map_entry(&seen, str_of(real)))++ == 0 ? opendir(real) : NULL;
        if (!folder)
            continue;
        PUSH(folders, (LibraryFolder){**path == '/' ? real : *path, list_names(folder)});
        closedir(folder);
    }
    return folders;
}
