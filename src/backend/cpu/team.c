#include "backend/cpu/team.h"

#include <stdlib.h>
#include <sys/mman.h>

/* A GPU gives a thread up to 512 KiB. Only the pages that are touched take memory. Both sizes are
 * multiples of every page size in use. */
enum {
    STACK_BYTES = 576 << 10,
    GUARD_BYTES = 64 << 10,
    SLOT_BYTES = STACK_BYTES + GUARD_BYTES
};
/* Linux allows 65,530 mappings unless told otherwise. */
enum {
    STACK_BUDGET = 16384,
    SMALLEST_TEAM = 64
};

static void destroy(jt_team *team)
{
    if (team->stacks != MAP_FAILED)
        munmap(team->stacks, (size_t)team->capacity * SLOT_BYTES);
    free(team);
}

static jt_team *create(unsigned capacity)
{
    jt_team *team = calloc(1, sizeof *team + capacity * sizeof(jt_thread));
    if (!team)
        return NULL;
    team->capacity = capacity;
    team->stacks = mmap(NULL, (size_t)capacity * SLOT_BYTES, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    bool usable = team->stacks != MAP_FAILED;
    for (size_t i = 0; usable && i < capacity; i++)
        usable = mprotect(team->stacks + i * SLOT_BYTES + GUARD_BYTES, STACK_BYTES,
                          PROT_READ | PROT_WRITE) == 0;
    if (usable)
        return team;
    destroy(team);
    return NULL;
}

static jt_team *unlink_team(jt_team **link)
{
    jt_team *team = *link;
    if (team)
        *link = team->next;
    return team;
}

jt_team *jt_teams_take(jt_teams *teams, unsigned size, bool essential)
{
    unsigned capacity = SMALLEST_TEAM;
    while (capacity < size)
        capacity *= 2;

    pthread_mutex_lock(&teams->lock);
    jt_team **link = &teams->idle;
    while (*link && (*link)->capacity < size)
        link = &(*link)->next;
    jt_team *team = unlink_team(link);
    /* One that is too small makes way for the new one. */
    jt_team *outgrown = team ? NULL : unlink_team(&teams->idle);
    teams->stack_count -= outgrown ? outgrown->capacity : 0;
    bool may_create = !team && (essential || teams->stack_count + capacity <= STACK_BUDGET);
    teams->stack_count += may_create ? capacity : 0;
    pthread_mutex_unlock(&teams->lock);

    if (outgrown)
        destroy(outgrown);
    if (may_create && !(team = create(capacity))) {
        pthread_mutex_lock(&teams->lock);
        teams->stack_count -= capacity;
        pthread_mutex_unlock(&teams->lock);
    }
    return team;
}

void jt_teams_put(jt_teams *teams, jt_team *team)
{
    pthread_mutex_lock(&teams->lock);
    team->next = teams->idle;
    teams->idle = team;
    pthread_mutex_unlock(&teams->lock);
}

void jt_teams_free(jt_teams *teams)
{
    for (jt_team *team; (team = unlink_team(&teams->idle));)
        destroy(team);
    pthread_mutex_destroy(&teams->lock);
}

void jt_team_prepare(jt_team *team, unsigned rank, void (*run)(void *), void *user)
{
    /* Stacks that all began at one offset in a page would fight over a few sets of the cache. */
    size_t stagger = (size_t)rank * 320 % (32 << 10);
    char *bottom = team->stacks + (size_t)rank * SLOT_BYTES + GUARD_BYTES;
    jt_fiber_prepare(&team->threads[rank].fiber, bottom, STACK_BYTES - stagger, run, user);
}
