#include "report/source_lines.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

enum { DEEPEST_NAMESPACE = 32 };

// clang-format off
#define LIBDW_FUNCTIONS(X)                                                                                  \
    X(dwfl_begin) X(dwfl_report_offline) X(dwfl_report_end) X(dwfl_offline_section_address)                 \
    X(dwfl_module_getelf) X(dwfl_module_nextcu) X(elf_getscn) X(gelf_getshdr)                               \
    X(dwarf_getsrc_die) X(dwarf_linesrc) X(dwarf_lineno) X(dwarf_child) X(dwarf_siblingof) X(dwarf_tag)     \
    X(dwarf_hasattr) X(dwarf_attr_integrate) X(dwarf_formstring) X(dwarf_diename) X(dwarf_decl_file)        \
    X(dwarf_decl_line)
#define DECLARE(name) __typeof__(name) *(name);
#define LOAD(name) is_loaded = is_loaded && (libdw.name = dlsym(library, #name));
// clang-format on

static struct { LIBDW_FUNCTIONS(DECLARE) } libdw;

typedef struct {
    const Unit *unit;
    Dwfl_Module *module; // NULL if libdw cannot read it
} Opened;

static bool load_libdw(void) {
    void *library = dlopen("libdw.so.1", RTLD_LAZY);
    bool is_loaded = library != NULL;
    LIBDW_FUNCTIONS(LOAD)
    return is_loaded;
}

static bool has_line_table(const ElfFile *elf) {
    for (uint32_t i = 1; i < elf->section_count; i++)
        if (text_equal(elf_section_name(elf, i), ".debug_line") || text_equal(elf_section_name(elf, i), ".zdebug_line"))
            return true;
    return false;
}

// The standard callback would look for separate files, on the network too.
static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base, const char *path,
                              const char *link, GElf_Word checksum, char **found) {
    (void)module, (void)data, (void)name, (void)base, (void)path, (void)link, (void)checksum, (void)found;
    return -1;
}

// libdw reads a descriptor, which a member of an archive does not have. It closes the one that it accepts.
static Dwfl_Module *open_module(Bytes object) {
    static Dwfl_Callbacks callbacks = {.find_debuginfo = find_no_debug_file};
    callbacks.section_address = libdw.dwfl_offline_section_address;
    int file = memfd_create("object", MFD_CLOEXEC);
    if (file < 0)
        return NULL;
    Dwfl *session =
        pwrite(file, object.data, object.size, 0) == (ssize_t)object.size ? libdw.dwfl_begin(&callbacks) : NULL;
    Dwfl_Module *module = session ? libdw.dwfl_report_offline(session, "object", "object", file) : NULL;
    if (!module)
        close(file);
    return module && libdw.dwfl_report_end(session, NULL, NULL) == 0 ? module : NULL;
}

static Dwfl_Module *module_of(const Unit *unit) {
    static VECTOR(Opened) opened;
    FOR_EACH (known, opened)
        if (known->unit == unit)
            return known->module;
    Dwfl_Module *module = has_line_table(&unit->elf) && load_libdw() ? open_module(unit->bytes) : NULL;
    PUSH(opened, (Opened){unit, module});
    return module;
}

static const char *format_line(const char *path, int line) {
    return path && line > 0 ? arena_format("%s:%d", path, line) : NULL;
}

static const char *line_of_code(Dwarf_Die *source, Dwarf_Addr address) {
    Dwarf_Line *line = libdw.dwarf_getsrc_die(source, address);
    int number;
    return line && libdw.dwarf_lineno(line, &number) == 0 ? format_line(libdw.dwarf_linesrc(line, NULL, NULL), number)
                                                          : NULL;
}

static bool defines_variable(Dwarf_Die *entry, const char *symbol) {
    if (libdw.dwarf_tag(entry) != DW_TAG_variable || !libdw.dwarf_hasattr(entry, DW_AT_location))
        return false;
    Dwarf_Attribute attribute;
    const char *mangled = libdw.dwarf_formstring(libdw.dwarf_attr_integrate(entry, DW_AT_linkage_name, &attribute));
    const char *name = mangled ? mangled : libdw.dwarf_diename(entry);
    return name && text_equal(name, symbol);
}

// libdw gives no path for file 0, which since DWARF 5 is the source file itself.
static const char *line_of_variable(Dwarf_Die *source, Dwarf_Die *scope, const char *symbol, unsigned depth) {
    Dwarf_Die entry;
    const char *found = NULL;
    for (int end = libdw.dwarf_child(scope, &entry); end == 0 && !found; end = libdw.dwarf_siblingof(&entry, &entry)) {
        int line;
        if (libdw.dwarf_tag(&entry) == DW_TAG_namespace && depth < DEEPEST_NAMESPACE) {
            found = line_of_variable(source, &entry, symbol, depth + 1);
        } else if (defines_variable(&entry, symbol) && libdw.dwarf_decl_line(&entry, &line) == 0) {
            const char *path = libdw.dwarf_decl_file(&entry);
            found = format_line(path ? path : libdw.dwarf_diename(source), line);
        }
    }
    return found;
}

// libdw has given the object's sections addresses, and relocated the debug information to suit.
static const char *search_module(Dwfl_Module *module, Site site, const char *variable) {
    Dwarf_Addr section_bias, debug_bias;
    GElf_Shdr header;
    if (!libdw.gelf_getshdr(libdw.elf_getscn(libdw.dwfl_module_getelf(module, &section_bias), site.section), &header))
        return NULL;
    const char *found = NULL;
    for (Dwarf_Die *source = NULL; !found && (source = libdw.dwfl_module_nextcu(module, source, &debug_bias));) {
        if (header.sh_flags & SHF_EXECINSTR)
            found = line_of_code(source, header.sh_addr + section_bias + site.offset - debug_bias);
        else if (variable)
            found = line_of_variable(source, source, variable, 0);
    }
    return found;
}

const char *find_source_line(Site site, const char *variable) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    Dwfl_Module *module = module_of(site.unit);
    const char *line = module ? search_module(module, site, variable) : NULL;
    pthread_mutex_unlock(&lock);
    return line;
}
