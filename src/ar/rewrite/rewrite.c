#include "rewrite.h"

#include "diag.h"
#include "parallel.h"

typedef struct {
    Members members;
    const char *verb;
    ObjectChange *change;
    const void *context;
} Rewriting;

static Error rewrite(const Rewriting *rewriting, Member *member) {
    ObjectSymbols symbols = member->is_scanned ? member->symbols : (ObjectSymbols){0};
    Error error = member->is_scanned ? NULL : read_object_symbols(member->contents, &symbols);
    if (error)
        return error;
    if (symbols.unreadable)
        return arena_format("it is %s", symbols.unreadable);
    if (symbols.is_lto)
        return OBJECT_IS_LTO;
    if (symbols.family == FAMILY_NONE)
        return NULL;
    Object object;
    error = object_read(member->contents, &object);
    if (error)
        return error;
    rewriting->change(&object, rewriting->context);
    if (!object.has_changed)
        return NULL;
    Bytes bytes;
    error = object_write(&object, &bytes);
    if (!error)
        set_contents(member, bytes);
    return error;
}

static void rewrite_task(void *context, size_t index) {
    const Rewriting *rewriting = context;
    Member *member = rewriting->members.items[index];
    Error error = rewrite(rewriting, member);
    if (error)
        diag_error("cannot %s %s: %s", rewriting->verb, member_label(member), error);
}

void rewrite_members(Members members, const char *verb, ObjectChange *change, const void *context) {
    share_work_on(members);
    parallel_for(members.count, rewrite_task, &(Rewriting){members, verb, change, context});
    diag_checkpoint();
}
