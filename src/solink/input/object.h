// The two steps of unit.h, for relocatable objects.
//
// Afterwards every COMDAT group lists only sections that exist, and every global symbol has a name and, if it is in a
// section, one that exists.
#pragma once

#include "input/unit.h"

Error object_parse(Unit *unit);
Error object_intern(Unit *unit, InternTable *names, const Target *target);

// Whether the section is named .gnu.linkonce.*.
bool is_linkonce_section(const Unit *unit, uint32_t section);

// The indexes of the sections in a group, each 4 bytes.
Bytes object_group_members(const Unit *unit, const ComdatGroup *group);
