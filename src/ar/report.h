// --symbols: what each member defines and needs, what the archive leaves undefined, and what it defines twice.
#pragma once

#include "member.h"

void report_symbols(const Options *options, Members members);
