#include "lto/plugin.h"

#include "diag.h"
#include "process.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

// From this version of gold on, GCC's plugin trusts the linker to search the libraries again after compiling.
enum { GOLD_THAT_SEARCHES_AGAIN = 111 };

typedef enum ld_plugin_status Status;
typedef struct ld_plugin_input_file PluginFile;
typedef struct ld_plugin_tv Service;
typedef VECTOR(Service) Services;

// The interface passes no context to its callbacks.
static struct {
    const char *path;
    const Options *options;
    ld_plugin_claim_file_handler claim;
    ld_plugin_all_symbols_read_handler compile;
    ld_plugin_cleanup_handler clean_up;
    Claims claims;
    PluginOutput output;
    Temporary workspace;
} plugin;

static Status set_claim_hook(ld_plugin_claim_file_handler hook) {
    plugin.claim = hook;
    return LDPS_OK;
}

static Status set_compile_hook(ld_plugin_all_symbols_read_handler hook) {
    plugin.compile = hook;
    return LDPS_OK;
}

static Status set_clean_up_hook(ld_plugin_cleanup_handler hook) {
    plugin.clean_up = hook;
    return LDPS_OK;
}

// The plugin's own threads may call this.
static PRINTF_LIKE(2, 3) Status print_message(int level, const char *format, ...) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(format, arguments);
    va_end(arguments);
    if (level == LDPL_FATAL)
        diag_fatal("LTO: %s", text);
    pthread_mutex_lock(&lock);
    (level == LDPL_INFO ? diag_note : level == LDPL_WARNING ? diag_warning : diag_error)("LTO: %s", text);
    pthread_mutex_unlock(&lock);
    return LDPS_OK;
}

static char *copy_text(const char *text) {
    return text && *text ? arena_text(str_of(text)) : NULL;
}

static Status add_symbols(void *handle, int count, const PluginSymbol *symbols) {
    Claim *claim = handle;
    for (int i = 0; i < count; i++) {
        PluginSymbol symbol = symbols[i];
        symbol.name = symbol.version && *symbol.version ? arena_format("%s@%s", symbol.name, symbol.version)
                                                        : arena_text(str_of(symbol.name));
        symbol.comdat_key = copy_text(symbol.comdat_key);
        PUSH(claim->symbols, symbol);
    }
    return LDPS_OK;
}

static Status get_symbols(const void *handle, int count, PluginSymbol *symbols) {
    const Claim *claim = handle;
    if ((size_t)count > claim->symbols.count)
        return LDPS_BAD_HANDLE;
    for (int i = 0; i < count; i++)
        symbols[i].resolution = claim->symbols.items[i].resolution;
    return LDPS_OK;
}

static Status get_view(const void *handle, const void **view) {
    *view = ((const Claim *)handle)->unit->bytes.data;
    return LDPS_OK;
}

// No descriptor stays open, since a link may have more inputs than a process may have descriptors.
static Status get_input_file(const void *handle, PluginFile *file) {
    const Unit *unit = ((const Claim *)handle)->unit;
    *file = (PluginFile){.name = unit->thin_path ? unit->thin_path : unit->path,
                         .fd = -1,
                         .offset = unit->archive_start ? unit->bytes.data - unit->archive_start : 0,
                         .filesize = (off_t)unit->bytes.size,
                         .handle = (void *)handle};
    return LDPS_OK;
}

static Status release_input_file(const void *handle) {
    (void)handle;
    return LDPS_OK;
}

static Status add_input_file(const char *path) {
    PUSH(plugin.output.objects, (InputSpec){INPUT_PATH, .name = arena_text(str_of(path))});
    return LDPS_OK;
}

static Status add_input_library(const char *name) {
    PUSH(plugin.output.libraries, (InputSpec){INPUT_LIBRARY, {.as_needed = true}, .name = arena_text(str_of(name))});
    return LDPS_OK;
}

static Status add_search_path(const char *path) {
    PUSH(plugin.output.search_paths, arena_text(str_of(path)));
    return LDPS_OK;
}

static Status get_wrapped_names(uint64_t *count, const char ***names) {
    *count = plugin.options->symbols.wrapped.count;
    *names = plugin.options->symbols.wrapped.items;
    return LDPS_OK;
}

static Service *list_services(const Options *options) {
    static const int output_types[] = {[OUTPUT_EXECUTABLE] = LDPO_EXEC,
                                       [OUTPUT_PIE] = LDPO_PIE,
                                       [OUTPUT_SHARED] = LDPO_DYN,
                                       [OUTPUT_RELOCATABLE] = LDPO_REL};
    const Service fixed[] = {
        {LDPT_MESSAGE, {.tv_message = print_message}}, // first, for a plugin that dislikes what follows
        {LDPT_API_VERSION, {.tv_val = LD_PLUGIN_API_VERSION}},
        {LDPT_GOLD_VERSION, {.tv_val = GOLD_THAT_SEARCHES_AGAIN}},
        {LDPT_LINKER_OUTPUT, {.tv_val = output_types[options->kind]}},
        {LDPT_OUTPUT_NAME, {.tv_string = options->output}},
        {LDPT_REGISTER_CLAIM_FILE_HOOK, {.tv_register_claim_file = set_claim_hook}},
        {LDPT_REGISTER_ALL_SYMBOLS_READ_HOOK, {.tv_register_all_symbols_read = set_compile_hook}},
        {LDPT_REGISTER_CLEANUP_HOOK, {.tv_register_cleanup = set_clean_up_hook}},
        {LDPT_ADD_SYMBOLS, {.tv_add_symbols = add_symbols}},
        {LDPT_GET_SYMBOLS, {.tv_get_symbols = get_symbols}},
        {LDPT_GET_SYMBOLS_V2, {.tv_get_symbols = get_symbols}},
        {LDPT_GET_VIEW, {.tv_get_view = get_view}},
        {LDPT_GET_INPUT_FILE, {.tv_get_input_file = get_input_file}},
        {LDPT_RELEASE_INPUT_FILE, {.tv_release_input_file = release_input_file}},
        {LDPT_ADD_INPUT_FILE, {.tv_add_input_file = add_input_file}},
        {LDPT_ADD_INPUT_LIBRARY, {.tv_add_input_library = add_input_library}},
        {LDPT_SET_EXTRA_LIBRARY_PATH, {.tv_set_extra_library_path = add_search_path}},
        {LDPT_GET_WRAP_SYMBOLS, {.tv_get_wrap_symbols = get_wrapped_names}},
    };
    Services services = {0};
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        PUSH(services, fixed[i]);
    FOR_EACH (option, options->inputs.plugin_options)
        PUSH(services, (Service){LDPT_OPTION, {.tv_string = *option}});
    PUSH(services, (Service){LDPT_NULL});
    return services.items;
}

// A signal handler cannot call the plugin, which alone knows its temporary files. So they get a folder of their own.
static void make_workspace(void) {
    const char *parent = getenv("TMPDIR");
    char *name = (char *)arena_format("%s/solink-XXXXXX", parent && *parent ? parent : "/tmp");
    sigset_t saved;
    process_defer_signals(&saved);
    plugin.workspace = (Temporary){AT_FDCWD, mkdtemp(name), .is_folder = true};
    process_add_temporary(&plugin.workspace);
    process_allow_signals(&saved);
    if (plugin.workspace.name)
        setenv("TMPDIR", name, true);
}

// What the plugin leaves there, it was asked to keep.
static void leave_workspace(void) {
    sigset_t saved;
    process_defer_signals(&saved);
    if (plugin.workspace.name)
        rmdir(plugin.workspace.name);
    plugin.workspace.name = NULL;
    process_allow_signals(&saved);
}

void plugin_load(const char *path, const Options *options) {
    void *library = dlopen(path, RTLD_LAZY);
    ld_plugin_onload start = library ? (ld_plugin_onload)dlsym(library, "onload") : NULL;
    if (!start)
        diag_fatal("cannot load the LTO plugin: %s", dlerror());
    plugin.path = path;
    plugin.options = options;
    make_workspace();
    atexit(plugin_clean_up);
    if (start(list_services(options)) != LDPS_OK || !plugin.claim)
        diag_fatal("%s: the LTO plugin failed to start", path);
}

const char *plugin_path(void) {
    return plugin.path;
}

const Claim *plugin_offer(Unit *unit) {
    Claim *claim = NEW(Claim);
    claim->unit = unit;
    PluginFile file;
    get_input_file(claim, &file);
    file.fd = open(file.name, O_RDONLY | O_CLOEXEC);
    if (file.fd < 0)
        diag_fatal("cannot open %s: %s", file.name, system_error());
    int is_claimed = 0;
    if (plugin.claim(&file, &is_claimed) != LDPS_OK)
        diag_fatal("%s: the LTO plugin cannot read it", unit_name(unit));
    close(file.fd);
    if (!is_claimed)
        return NULL;
    PUSH(plugin.claims, claim);
    return claim;
}

const Claims *plugin_claims(void) {
    return &plugin.claims;
}

const PluginOutput *plugin_compile(void) {
    if (plugin.compile && plugin.compile() != LDPS_OK)
        diag_error("%s: the LTO plugin failed to compile", plugin.path);
    diag_checkpoint();
    return &plugin.output;
}

void plugin_clean_up(void) {
    ld_plugin_cleanup_handler hook = plugin.clean_up;
    plugin.clean_up = NULL;
    if (hook)
        hook();
    leave_workspace();
}
