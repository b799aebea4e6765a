// What differs between machines. All policy (what goes in the GOT, when to copy, which TLS model) is generic.
#pragma once

#include "elf_format.h"
#include "link.h"

// What a relocation asks of its symbol.
typedef enum {
    USE_UNKNOWN,
    USE_NOTHING,       // a marker, or a value that needs nothing made for it
    USE_WORD,          // the address, in a field that the loader can patch
    USE_ABSOLUTE,      // the address, in a narrower field
    USE_RELATIVE,      // the distance from some place in the output
    USE_CALL,          // a branch, which may go through the PLT
    USE_GOT,           // a GOT slot that holds the address
    USE_GOT_RELAXABLE, // the same, in an instruction that may compute the address itself
    USE_GOT_BASE,      // the place of the GOT
    USE_TLS_GENERAL,   // the TLS models; from here on the symbol must be thread-local
    USE_TLS_DESCRIPTOR,
    USE_TLS_MODULE,
    USE_TLS_MODULE_OFFSET,
    USE_TLS_INITIAL,
    USE_TLS_LOCAL,
    USE_COUNT,
} Use;

typedef struct {
    char name[43];
    uint8_t use;        // a Use
    uint8_t size;       // of the field at the relocation's offset
    bool is_data;       // the field is a plain integer, not part of an instruction
    bool takes_a_call;  // the next relocation is a call to __tls_get_addr, which relaxation removes
    bool may_use_thunk; // a branch that the ABI lets the linker lengthen
} RelocationType;

// The relocations that the loader applies.
typedef enum {
    DYNAMIC_RELATIVE,
    DYNAMIC_WORD,
    DYNAMIC_GOT,
    DYNAMIC_COPY,
    DYNAMIC_TLS_MODULE,
    DYNAMIC_TLS_MODULE_OFFSET,
    DYNAMIC_TLS_THREAD_OFFSET,
    DYNAMIC_TLS_DESCRIPTOR,
    DYNAMIC_JUMP_SLOT,
    DYNAMIC_IFUNC,
    DYNAMIC_KIND_COUNT,
} DynamicKind;

typedef struct {
    uint32_t header_size, entry_size;
} PltShape;

typedef struct {
    uint8_t *code;
    uint64_t address;
    uint64_t header_address; // of the PLT
    uint64_t slot_address;   // in .got.plt; for the header, the start of .got.plt
    uint32_t index;
} PltEntry;

struct Cutter;
struct InputSection;
struct Patch;
struct Properties;
struct StandardSymbol;
struct ThunkRequests;
struct Unit;

// For a machine whose branches may fall short. See layout/thunks.h.
typedef struct {
    uint64_t reach;        // of a branch, either way
    uint32_t size;         // of every thunk
    uint32_t branch_size;  // also that of an instruction that takes a detour
    uint32_t fault_period; // whether code needs a detour depends on its address modulo this
    uint8_t alignment_log2;
    const char *code_marker; // the symbol that tells a disassembler where code follows data

    bool (*needs_landings)(const Link *link);
    bool (*needs_detours)(const Options *options);
    void (*find_detours)(const Link *link, uint32_t object, struct ThunkRequests *requests);

    // Each returns false if the destination is out of its reach.
    bool (*write_branch)(uint8_t *code, uint64_t address, uint64_t destination);
    bool (*write_landing)(uint8_t *code, uint64_t address, uint64_t destination);
    bool (*write_far_jump)(const Link *link, uint8_t *code, uint64_t address, uint64_t destination);
} ThunkRules;

typedef VECTOR(ElfDynamic) DynamicEntries;

typedef struct Target {
    const char *name;
    const char *emulations[3]; // for -m
    const char *format;        // for OUTPUT_FORMAT
    const char *triplet;       // names the system's library folders
    const char *interpreter;
    uint16_t machine;
    uint64_t max_page_size, common_page_size;
    uint64_t image_base; // of a program at a fixed address
    uint32_t
        code_fill; // repeated between the pieces of an executable section, since those of .init run into each other

    const RelocationType *relocation_types;
    uint32_t relocation_type_count;
    uint32_t dynamic_types[DYNAMIC_KIND_COUNT];
    uint32_t got_plt_reserved;   // slots at the start of .got.plt, for the loader
    bool got_base_is_got_plt;    // where _GLOBAL_OFFSET_TABLE_ points; otherwise at .got
    uint64_t large_section_flag; // marks data that may lie beyond the reach of ordinary code, or 0
    uint16_t large_common_index;
    uint32_t feature_property; // the GNU property whose bits every object must have for the output to have them

    uint32_t attributes_type;         // of the sections that tell the linker how an object was built, or 0
    uint32_t attributes_segment_type; // if the output has such a section too
    uint8_t variant_call_flag;        // in st_other, of a function that must not be bound lazily; or 0
    int64_t variant_call_tag;         // tells the loader that the PLT has such a function

    const struct StandardSymbol *symbols; // those that the linker defines on this machine alone
    uint32_t symbol_count;

    bool relaxes_tls_calls;  // in a program, the calls of __tls_get_addr become cheaper code
    int64_t tls_module_bias; // subtracted from an offset within a module's TLS block
    // The address that the thread pointer would have if the TLS segment were this thread's block.
    uint64_t (*thread_pointer)(const ElfSegment *tls);
    uint64_t (*global_pointer)(const Link *link); // what a register holds, to reach data near it; may be NULL

    // Whether the instruction of a USE_GOT_RELAXABLE or USE_TLS_INITIAL relocation has a form without the GOT.
    // NULL if none has.
    bool (*can_bypass_got)(const struct InputSection *section, const ElfRela *relocation);
    void (*relocate)(const struct Patch *patch);

    void (*choose_cuts)(struct Cutter *cutter); // see layout/shrinking.h; NULL if code keeps its size
    // What a relocation of a shrunk section has become, with `size` bytes of its field left. For --emit-relocs.
    uint32_t (*shortened_type)(uint32_t type, uint64_t size);
    const ThunkRules *thunks; // NULL if every branch reaches

    // Reports an object that lacks a feature that options insist on. May be NULL.
    void (*check_features)(const Options *options, const struct Unit *object, uint32_t features);
    // Adds to the inputs' GNU properties what options ask for, and what the machine records elsewhere.
    void (*finish_properties)(const Link *link, struct Properties *properties);
    void (*add_dynamic_entries)(const Link *link, DynamicEntries *entries); // may be NULL

    PltShape (*plt_shape)(const Link *link);
    void (*write_plt_header)(const Link *link, const PltEntry *header);
    // Returns what the entry's slot holds until the loader binds it.
    uint64_t (*write_plt_entry)(const Link *link, const PltEntry *entry);
} Target;

// Both return NULL for a machine that solink does not link for.
const Target *target_for_emulation(const char *emulation);
const Target *target_for_machine(unsigned machine);

// The machine that solink itself runs on.
const Target *target_native(void);

// The machine of a link whose inputs name none: that in a name such as aarch64-linux-gnu-ld, or else the native one.
const Target *target_for_program(const char *name);

// For messages.
const char *machine_name(const ElfHeader *header);
const char *relocation_name(const Target *target, uint32_t type);

// A gap that has room for an instruction ends at the place of one.
static inline void fill_gap(uint8_t *gap, size_t size, uint32_t code_fill) {
    if (code_fill != (code_fill & 0xff) * 0x01010101)
        for (; size >= sizeof code_fill; size -= sizeof code_fill)
            store32(gap + size - sizeof code_fill, code_fill);
    else
        memset(gap, (uint8_t)code_fill, size);
}

static inline const RelocationType *relocation_type(const Target *target, uint32_t type) {
    static const RelocationType unknown = {.use = USE_UNKNOWN};
    return LIKELY(type < target->relocation_type_count) ? &target->relocation_types[type] : &unknown;
}
