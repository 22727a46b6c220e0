#include "backend/cpu/crew.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "base/environment.h"

enum {
    STACK_BYTES = 8 << 20
};

typedef struct job {
    struct job *next;
    void (*share)(void *);
    void *user;
    size_t openings; /* how many more helpers may join */
    size_t helping;
} job;

struct jt_crew {
    unsigned fork_generation;
    pthread_mutex_t lock;
    pthread_cond_t posted, helped;
    job *jobs;
    bool stopping;
    size_t count;
    pthread_t threads[];
};

static job *open_job(const jt_crew *crew)
{
    job *found = crew->jobs;
    while (found && !found->openings)
        found = found->next;
    return found;
}

static void *serve(void *user)
{
    jt_crew *crew = user;
    pthread_mutex_lock(&crew->lock);
    while (!crew->stopping) {
        job *joined = open_job(crew);
        if (!joined) {
            pthread_cond_wait(&crew->posted, &crew->lock);
            continue;
        }
        /* Each helper wakes the next two, so the launching thread pays for one wake-up only. */
        joined->helping++;
        joined->openings--;
        for (size_t i = 0; i < 2 && i < joined->openings; i++)
            pthread_cond_signal(&crew->posted);
        pthread_mutex_unlock(&crew->lock);

        joined->share(joined->user);

        pthread_mutex_lock(&crew->lock);
        joined->openings = 0;
        if (--joined->helping == 0)
            pthread_cond_broadcast(&crew->helped);
    }
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

/* Signals are left to the program's own threads, apart from those that a faulty kernel raises. */
static void start_threads(jt_crew *crew, size_t helpers)
{
    sigset_t blocked, previous;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    sigdelset(&blocked, SIGILL);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    while (crew->count < helpers &&
           pthread_create(&crew->threads[crew->count], &attributes, serve, crew) == 0)
        crew->count++;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
}

jt_crew *jt_crew_create(size_t helpers)
{
    jt_crew *crew = calloc(1, sizeof *crew + helpers * sizeof *crew->threads);
    if (!crew)
        return NULL;
    crew->fork_generation = jt_fork_generation();
    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->posted, NULL);
    pthread_cond_init(&crew->helped, NULL);
    start_threads(crew, helpers);
    return crew;
}

bool jt_crew_is_here(const jt_crew *crew)
{
    return crew->fork_generation == jt_fork_generation();
}

void jt_crew_free(jt_crew *crew)
{
    if (crew && jt_crew_is_here(crew)) {
        pthread_mutex_lock(&crew->lock);
        crew->stopping = true;
        pthread_cond_broadcast(&crew->posted);
        pthread_mutex_unlock(&crew->lock);
        for (size_t i = 0; i < crew->count; i++)
            pthread_join(crew->threads[i], NULL);
        pthread_cond_destroy(&crew->posted);
        pthread_cond_destroy(&crew->helped);
        pthread_mutex_destroy(&crew->lock);
    }
    free(crew);
}

void jt_crew_run(jt_crew *crew, size_t most_helpers, void (*share)(void *), void *user)
{
    pthread_mutex_lock(&crew->lock);
    job own = {crew->jobs, share, user, most_helpers, 0};
    crew->jobs = &own;
    pthread_mutex_unlock(&crew->lock);
    pthread_cond_signal(&crew->posted);

    share(user);

    pthread_mutex_lock(&crew->lock);
    job **link = &crew->jobs;
    while (*link != &own)
        link = &(*link)->next;
    *link = own.next;
    while (own.helping)
        pthread_cond_wait(&crew->helped, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
}
