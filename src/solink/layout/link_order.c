#include "layout/link_order.h"

#include "resolve/resolution.h"

#include <stdlib.h>

typedef struct {
    uint64_t address;
    size_t position;
    InputSection *section;
} Follower;

static int compare_followers(const void *left, const void *right) {
    const Follower *a = left, *b = right;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

// Members that follow no section come first.
static uint64_t followed_address(const Link *link, const InputSection *section) {
    if (!(section->flags & SHF_LINK_ORDER))
        return 0;
    uint32_t index = object_unit(link->resolution, section->object)->elf.sections[section->index].link;
    const InputSection *followed = section_at(&link->sections->of[section->object], index);
    return followed ? followed->address : 0;
}

static bool sort_followers(const Link *link, Members members) {
    Follower *followers = NEW_ARRAY(Follower, members.count);
    for (size_t i = 0; i < members.count; i++)
        followers[i] = (Follower){followed_address(link, members.items[i]), i, members.items[i]};
    qsort(followers, members.count, sizeof *followers, compare_followers);

    bool has_moved = false;
    for (size_t i = 0; i < members.count; i++) {
        members.items[i] = followers[i].section;
        has_moved |= followers[i].position != i;
    }
    return has_moved;
}

bool follow_link_order(const Link *link, Layout *layout) {
    bool has_moved = false;
    for (uint32_t output = STANDARD_OUTPUT_COUNT; output < layout->output_count; output++) {
        Members members = layout->outputs[output].members;
        if (members.count > 1 && (members.items[0]->flags & SHF_LINK_ORDER))
            has_moved |= sort_followers(link, members);
    }
    return has_moved;
}
