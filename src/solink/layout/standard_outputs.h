// The output sections that every link knows, and which input sections go into them.
#pragma once

#include "options/options.h"

// In the order of the output, among sections with the same permissions. Other sections get numbers from
// STANDARD_OUTPUT_COUNT on, and stand where one of the OUT_OTHER marks does.
typedef enum {
    OUT_NONE,
    OUT_INTERP,
    OUT_PROPERTY_NOTE,
    OUT_BUILD_ID,
    OUT_PACKAGE_NOTE,
    OUT_OTHER_NOTES,
    OUT_HASH,
    OUT_GNU_HASH,
    OUT_DYNSYM,
    OUT_DYNSTR,
    OUT_VERSYM,
    OUT_VERDEF,
    OUT_VERNEED,
    OUT_RELA_DYN,
    OUT_RELA_PLT,
    OUT_RELR,
    OUT_RODATA,
    OUT_OTHER_READ_ONLY,
    OUT_EH_FRAME_HDR,
    OUT_EH_FRAME,
    OUT_EXCEPT_TABLE,
    OUT_INIT,
    OUT_PLT,
    OUT_TEXT,
    OUT_OTHER_CODE,
    OUT_FINI,
    OUT_TDATA,
    OUT_TBSS,
    OUT_PREINIT_ARRAY,
    OUT_INIT_ARRAY,
    OUT_FINI_ARRAY,
    OUT_CTORS,
    OUT_DTORS,
    OUT_DATA_REL_RO,
    OUT_DYNAMIC,
    OUT_GOT,
    OUT_GOT_PLT,
    OUT_DATA,
    OUT_OTHER_DATA,
    OUT_SDATA,
    OUT_SBSS,
    OUT_BSS,
    OUT_OTHER_BSS,
    OUT_LBSS,
    OUT_LRODATA,
    OUT_LDATA,
    OUT_COMMENT,
    OUT_ATTRIBUTES,
    OUT_OTHER_UNLOADED,
    OUT_DEBUG_ARANGES,
    OUT_DEBUG_INFO,
    OUT_DEBUG_ABBREV,
    OUT_DEBUG_LINE,
    OUT_DEBUG_STR,
    OUT_DEBUG_LINE_STR,
    OUT_DEBUG_LOCLISTS,
    OUT_DEBUG_RNGLISTS,
    OUT_SYMTAB,
    OUT_SYMTAB_SHNDX,
    OUT_STRTAB,
    STANDARD_OUTPUT_COUNT,
} StandardOutput;

typedef struct {
    char name[20];
    uint32_t type;
    uint8_t flags; // the low byte of the section flags; inputs add theirs
    uint8_t entry_size;
    uint8_t alignment;
    uint8_t link; // a StandardOutput
} OutputTraits;

extern const OutputTraits standard_outputs[STANDARD_OUTPUT_COUNT];

// Within .text, code that runs together lies together, in this order. PART_SORTED is sorted by name.
typedef enum { PART_UNLIKELY, PART_EXIT, PART_STARTUP, PART_HOT, PART_SORTED, PART_ORDINARY, PART_COUNT } SectionPart;

typedef struct {
    StandardOutput output; // OUT_NONE if the section goes into one called `name`
    SectionPart part;
    const char *name;
} Destination;

Destination destination_of(const char *section_name, const Options *options);

// The flags that an output section has whatever its inputs say.
static inline unsigned standard_flags(uint32_t output) {
    return output < STANDARD_OUTPUT_COUNT ? standard_outputs[output].flags : 0;
}
