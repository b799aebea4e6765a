#include "report/inspect/loader.h"

#include "input/search.h"
#include "options/option_actions.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#define CACHE_MAGIC "glibc-ld.so.cache1.1"

enum { CACHE_HEADER_SIZE = 48 };

typedef struct PACKED {
    uint32_t flags, name, path, kernel_version; // the strings are offsets from the magic
    uint64_t hardware;                          // not 0 for a variant that only some processors get
} CacheEntry;

typedef struct {
    const Options *options;
    const Module *root;
    const char *root_folder;   // with symbolic links resolved, for a program
    const char *triplet;       // empty if solink does not know the machine
    bool is_foreign;           // it is not for this machine
    const Loaded *interpreter; // NULL if there is none
    Bytes cache;
    Process process;
} Loader;

// The loader passes over a file for another machine, but stops at any other that it cannot use.
static bool try_path(const Loader *loader, const char *path, Loaded *loaded) {
    struct stat status;
    InputFile file;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || input_file_open(path, &file))
        return false;
    Error error = module_open(file.bytes, &loaded->module);
    const ElfHeader *found = &loaded->module.elf.header, *wanted = &loader->root->elf.header;
    if (found->machine != EM_NONE &&
        (found->machine != wanted->machine || memcmp(found->ident, wanted->ident, EI_VERSION) != 0))
        return false;
    loaded->path = path;
    loaded->error = error ? error : loaded->module.kind == KIND_LIBRARY ? NULL : "not a shared library";
    loaded->device = file.device;
    loaded->inode = file.inode;
    return true;
}

// The length of "$NAME" or "${NAME}" at the start of `text`, or 0.
static size_t token_size(const char *text, const char *name) {
    size_t size = strlen(name);
    if (text[1] == '{')
        return starts_with(text + 2, name) && text[size + 2] == '}' ? size + 3 : 0;
    return starts_with(text + 1, name) && !isalnum((uint8_t)text[size + 1]) && text[size + 1] != '_' ? size + 1 : 0;
}

static const char *expand_tokens(const Loader *loader, const char *path, uint32_t owner) {
    const char *const tokens[][2] = {
        {"ORIGIN", owner == 0 ? loader->root_folder : folder_of(loader->process.modules.items[owner]->path)},
        {"LIB", arena_format("lib/%s", loader->triplet)},
        {"PLATFORM", arena_text((Str){loader->triplet, strcspn(loader->triplet, "-")})}};
    TextList parts = {0};
    const char *rest = in_sysroot(loader->options, path);
    for (const char *at = strchr(rest, '$'); at; at = strchr(at + 1, '$')) {
        for (size_t i = 0; i < COUNT_OF(tokens); i++) {
            size_t size = token_size(at, tokens[i][0]);
            if (size != 0) {
                PUSH(parts, arena_format("%.*s%s", (int)(at - rest), rest, tokens[i][1]));
                rest = at + size;
            }
        }
    }
    PUSH(parts, rest);
    return arena_join(parts.items, parts.count, "");
}

// An empty entry stands for the current folder.
static bool try_folders(const Loader *loader, const char *list, const char *separators, uint32_t owner,
                        Loaded *loaded) {
    TextList folders = {0};
    if (list && *list)
        split_at(list, separators, &folders);
    FOR_EACH (folder, folders)
        if (try_path(loader,
                     arena_format("%s/%s", **folder ? expand_tokens(loader, *folder, owner) : ".", loaded->name),
                     loaded))
            return true;
    return false;
}

// DT_RPATH serves a module's indirect needs too. DT_RUNPATH does not, and cancels it.
static bool try_old_run_paths(const Loader *loader, Loaded *loaded) {
    for (uint32_t owner = loaded->user;; owner = loader->process.modules.items[owner]->user) {
        const ElfDynamicInfo *dynamic = &loader->process.modules.items[owner]->module.dynamic;
        if (!dynamic->run_path && try_folders(loader, dynamic->old_run_path, ":", owner, loaded))
            return true;
        if (owner == 0)
            return false;
    }
}

static Bytes read_cache(const Options *options) {
    InputFile file;
    if (input_file_open(in_sysroot(options, "/etc/ld.so.cache"), &file) || file.bytes.size < CACHE_HEADER_SIZE)
        return (Bytes){0};
    // Before glibc 2.32 a table in an older format came first.
    const uint8_t *start = memmem(file.bytes.data, file.bytes.size, CACHE_MAGIC, strlen(CACHE_MAGIC));
    return start ? (Bytes){start, file.bytes.size - (size_t)(start - file.bytes.data)} : (Bytes){0};
}

static bool try_cache(const Loader *loader, Loaded *loaded) {
    Bytes cache = loader->cache;
    if (cache.size < CACHE_HEADER_SIZE)
        return false;
    const CacheEntry *entries = (const CacheEntry *)(cache.data + CACHE_HEADER_SIZE);
    size_t count =
        min_u64(load32(cache.data + strlen(CACHE_MAGIC)), (cache.size - CACHE_HEADER_SIZE) / sizeof *entries);
    size_t name_size = strlen(loaded->name) + 1;
    for (const CacheEntry *entry = entries; entry != entries + count; entry++) {
        if (entry->hardware != 0 || !range_fits(entry->name, name_size, cache.size) || entry->path >= cache.size ||
            memcmp(cache.data + entry->name, loaded->name, name_size) != 0)
            continue;
        const char *path = (const char *)cache.data + entry->path;
        if (try_path(loader,
                     in_sysroot(loader->options, arena_text((Str){path, strnlen(path, cache.size - entry->path)})),
                     loaded))
            return true;
    }
    return false;
}

// Debian keeps the libraries of a cross toolchain in /usr/TRIPLET/lib.
static bool try_system_folders(const Loader *loader, Loaded *loaded) {
    const char *triplet = loader->triplet;
    return (*triplet && try_folders(loader, arena_format("/lib/%s:/usr/lib/%s", triplet, triplet), ":", 0, loaded)) ||
           try_folders(loader, "/lib64:/usr/lib64:/lib:/usr/lib", ":", 0, loaded) ||
           (*triplet && loader->is_foreign &&
            try_folders(loader, arena_format("/usr/%s/lib", triplet), ":", 0, loaded));
}

static bool search(const Loader *loader, Loaded *loaded) {
    const ElfDynamicInfo *user = &loader->process.modules.items[loaded->user]->module.dynamic;
    if (strchr(loaded->name, '/'))
        return try_path(loader, expand_tokens(loader, loaded->name, loaded->user), loaded);
    if ((!user->run_path && try_old_run_paths(loader, loaded)) ||
        try_folders(loader, getenv("LD_LIBRARY_PATH"), ":;", 0, loaded) ||
        try_folders(loader, user->run_path, ":", loaded->user, loaded))
        return true;
    return !(elf_dynamic_value(&user->entries, DT_FLAGS_1) & DF_1_NODEFLIB) &&
           (try_cache(loader, loaded) || try_system_folders(loader, loaded));
}

// The interpreter is loaded before all else, and answers to its soname. musl's is the C library too.
static bool is_interpreter(const Loader *loader, const char *name) {
    const Loaded *interpreter = loader->interpreter;
    if (!interpreter || !is_usable(interpreter))
        return false;
    const char *soname = interpreter->module.dynamic.soname;
    return (soname && text_equal(soname, name)) || (strstr(interpreter->path, "ld-musl") && starts_with(name, "libc."));
}

static uint32_t add_module(Process *process, Loaded *loaded) {
    for (uint32_t i = 0; loaded->path && i < process->modules.count; i++)
        if (process->modules.items[i]->inode == loaded->inode && process->modules.items[i]->device == loaded->device)
            return i + 1;
    PUSH(process->modules, loaded);
    const char *soname = is_usable(loaded) ? loaded->module.dynamic.soname : NULL;
    if (soname && !text_map_get(&process->places, str_of(soname)))
        *text_map_entry(&process->places, str_of(soname)) = (uint32_t)process->modules.count;
    return (uint32_t)process->modules.count;
}

static void load_need(Loader *loader, uint32_t user, const char *name) {
    if (text_map_get(&loader->process.places, str_of(name)))
        return;
    Loaded *loaded = NEW(Loaded);
    bool is_loaded = is_interpreter(loader, name);
    if (is_loaded)
        *loaded = *loader->interpreter;
    loaded->name = name;
    loaded->user = user;
    if (!is_loaded)
        search(loader, loaded);
    uint32_t place = add_module(&loader->process, loaded);
    *text_map_entry(&loader->process.places, str_of(name)) = place;
}

static Loaded *open_interpreter(const Loader *loader, const char *path) {
    Loaded *loaded = NEW(Loaded);
    loaded->name = base_name(path);
    if (!try_path(loader, in_sysroot(loader->options, path), loaded) && loader->is_foreign)
        try_system_folders(loader, loaded);
    loaded->name = path;
    return loaded;
}

Process load_process(const Options *options, const char *path, const Module *module) {
    const Target *target = module_target(module);
    char real_path[PATH_MAX];
    Loader loader = {options,
                     module,
                     folder_of(module->kind == KIND_PROGRAM && realpath(path, real_path) ? real_path : path),
                     target ? target->triplet : "",
                     target != target_native(),
                     .cache = read_cache(options)};
    Loaded *root = NEW(Loaded);
    struct stat status = {0};
    stat(path, &status);
    *root = (Loaded){path, path, .module = *module, .device = status.st_dev, .inode = status.st_ino};
    add_module(&loader.process, root);
    Loaded *interpreter = module->interpreter ? open_interpreter(&loader, module->interpreter) : NULL;
    loader.interpreter = interpreter;

    for (uint32_t i = 0; i < loader.process.modules.count; i++) {
        const Loaded *user = loader.process.modules.items[i];
        for (size_t need = 0; is_usable(user) && need < user->module.dynamic.needed.count; need++)
            load_need(&loader, i, user->module.dynamic.needed.items[need]);
    }
    if (interpreter && !is_usable(interpreter))
        add_module(&loader.process, interpreter);
    return loader.process;
}
