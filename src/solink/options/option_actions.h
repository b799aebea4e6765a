// What each option does to the settings.
#pragma once

#include "options/option_reader.h"

// Options that only print, such as --help, end the program here.
Error option_apply(Settings *settings, const Option *option);

// Adds an input under the flags now in force.
void settings_add_input(Settings *settings, InputKind kind, const char *name);

// Appends the parts of `text` between any of the `separators`, empty ones too.
void split_at(const char *text, const char *separators, TextList *parts);
