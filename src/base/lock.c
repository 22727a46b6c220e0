#include "base/lock.h"

#include <sched.h>

#include "base/environment.h"

void jt_lock_init(jt_lock *lock)
{
    pthread_mutex_init(&lock->mutex, NULL);
    atomic_store(&lock->claimed, jt_fork_generation());
    atomic_store(&lock->ready, jt_fork_generation());
}

void jt_lock_take(jt_lock *lock)
{
    unsigned generation = jt_fork_generation();
    while (atomic_load(&lock->ready) != generation) {
        if (atomic_exchange(&lock->claimed, generation) != generation)
            jt_lock_init(lock);
        else
            sched_yield();
    }
    pthread_mutex_lock(&lock->mutex);
}

void jt_lock_give(jt_lock *lock)
{
    pthread_mutex_unlock(&lock->mutex);
}
