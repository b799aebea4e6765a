// Writes JSON to a stream, indented, with a line break after the outermost value. Start from {.stream = ...}.
//
// `key` names a value in an object; elsewhere it is NULL. The output is always valid UTF-8: a byte that is not
// becomes the escape \udcXX, which Python's "surrogateescape" turns back into that byte.
#pragma once

#include "base.h"

#include <stdio.h>

typedef struct {
    FILE *stream;
    unsigned depth;
    unsigned row_depth; // where the current row began, or 0
    bool has_items;     // the innermost object or array is not empty
} Json;

void json_begin_object(Json *json, const char *key);
void json_begin_row(Json *json, const char *key); // an object that stays on one line, with all it holds
void json_end_object(Json *json);
void json_begin_array(Json *json, const char *key);
void json_end_array(Json *json);

void json_str(Json *json, const char *key, Str value);
void json_text(Json *json, const char *key, const char *value); // NULL gives null
void json_number(Json *json, const char *key, uint64_t value);
void json_bool(Json *json, const char *key, bool value);
