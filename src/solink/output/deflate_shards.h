// Deflate data (RFC 1951) in shards that threads make apart, and that form one stream when put end to end.
#pragma once

#include "base.h"

// Room for what deflate_shard makes of `size` bytes.
size_t deflate_shard_bound(size_t size);

// Returns the size of the shard. Only the last one ends the stream.
size_t deflate_shard(Bytes plain, bool is_last, uint8_t *output);
