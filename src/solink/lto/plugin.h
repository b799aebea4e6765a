// The compiler's plugin, behind the GNU plugin interface. A process has at most one, and only the main thread calls it.
// Its temporary files are removed when the process exits or a signal ends it, at the latest.
#pragma once

#include "input/unit.h"

#include <plugin-api.h>

typedef struct ld_plugin_symbol PluginSymbol;

// A file that the plugin has taken. That cannot be undone: its code will be in what the plugin compiles.
typedef struct {
    Unit *unit;
    VECTOR(PluginSymbol) symbols; // the caller sets each `resolution` before plugin_compile
} Claim;

typedef VECTOR(Claim *) Claims;

// It exits if the plugin does not start.
void plugin_load(const char *path, const Options *options);

// NULL until it is loaded.
const char *plugin_path(void);

// NULL if the plugin does not take the unit.
const Claim *plugin_offer(Unit *unit);

// In the order in which they were made.
const Claims *plugin_claims(void);

typedef struct {
    InputSpecs objects;
    InputSpecs libraries;
    TextList search_paths;
} PluginOutput;

// It exits if the compiler fails.
const PluginOutput *plugin_compile(void);

// Removes the plugin's temporary files, the compiled objects among them.
void plugin_clean_up(void);
