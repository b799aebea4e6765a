// The operations that write an archive: each locks it, works out the new members, and saves them.
#pragma once

#include "options.h"

// d, m, q and r.
void update_archive(const Options *options);

// s, and ranlib.
void index_archives(const Options *options);
