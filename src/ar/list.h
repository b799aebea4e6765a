// t and p, in GNU ar's formats.
#pragma once

#include "member.h"

#include <stdio.h>

void list_members(FILE *stream, const Options *options, Members members);
void print_members(const Options *options, Members members);
