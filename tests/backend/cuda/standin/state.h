/* What the stand-in's files share. One lock covers all of it. */
#ifndef JT_TESTS_STANDIN_STATE_H
#define JT_TESTS_STANDIN_STATE_H

#include <stdlib.h>
#include <string.h>

#include "standin.h"

enum {
    INVALID_VALUE = 1,
    INVALID_CONTEXT = 201,
    NOT_FOUND = 500,
    CAPTURE_INVALIDATED = 901,
    CAPTURE_ISOLATION = 905,
    CAPTURED_EVENT = 907,
    MOST_OBJECTS = 1 << 14
};

typedef enum kind {
    FREE,
    CONTEXT,
    MEMORY,
    MODULE,
    FUNCTION,
    STREAM,
    EVENT,
    GRAPH,
    USER_OBJECT
} kind;

typedef struct object object;

typedef struct operation {
    struct operation *next;
    size_t number;
    enum {
        COPY,
        FILL,
        LAUNCH,
        FOLLOW
    } what;
    void *to, *snapshot;
    const void *from;
    size_t bytes;
    unsigned char value;
    object *other; /* the function, or the stream to follow */
    size_t until;
    standin_launch *launch;
} operation;

/* Every handle points to one of these. */
struct object {
    kind kind;
    bool counted; /* by standin_held */
    object *context, *parent;
    unsigned char *data; /* memory, or a module's image */
    size_t bytes;
    union {
        struct {
            int gpu, references;
            bool primary, kept_by_test;
            unsigned long long id;
            jt_cu_result fault;
            object *legacy;
        } as_context;
        struct {
            bool pinned;
            size_t symbol;
        } as_memory;
        struct {
            unsigned sizes[STANDIN_MOST_ARGUMENTS];
            int fixed_shared, most_shared;
        } as_function;
        struct {
            object *stream, *graph;
            size_t until;
        } as_event;
        struct {
            void (*destroy)(void *);
            void *user;
        } as_user_object;
    };
    /* Streams and graphs. */
    operation *first, *last;
    object *capture;
    bool blocking, unjoined, invalidated;
};

typedef struct state {
    standin_machine machine;
    standin_record record;
    bool started, forked;
    object objects[MOST_OBJECTS];
    size_t object_count; /* slots ever used */
    size_t abandoned;    /* objects that a primary context took with it */
    size_t serial;
    void (*kernel)(const standin_launch *);
} state;

extern state driver;

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared here
#define EACH(name, wanted)                                                                   \
    for (object *name = driver.objects; name < driver.objects + driver.object_count; name++) \
        if (name->kind == (wanted))
// NOLINTEND(bugprone-macro-parentheses)

#define TRY(call)                      \
    do {                               \
        jt_cu_result failure = (call); \
        if (failure)                   \
            return failure;            \
    } while (0)

/* state.c */
int lock(void);
void unlock(const int *held);
#define LOCK() __attribute__((cleanup(unlock), unused)) const int held = lock()

typedef enum need {
    NEEDS_NOTHING,
    NEEDS_INIT,
    NEEDS_CONTEXT,
    NEEDS_HEALTH
} need;
jt_cu_result admit(const char *function, need level);
#define CALL(level) \
    LOCK();         \
    TRY(admit(__func__, level))

jt_cu_result refuse(jt_cu_result result);
void *checked(void *allocated);
object *make(kind wanted, object *context, bool counted);
/* NULL unless the handle is a live one of that kind. */
object *find(const void *handle, kind wanted);
/* The same, for the current context only. */
object *find_here(const void *handle, kind wanted);
void destroy(object *victim);

/* devices.c */
jt_cu_result check_gpu(int gpu);

/* contexts.c */
object *current(void);

/* memory.c */
object *allocate(object *context, size_t bytes, bool counted);

/* streams.c */
jt_cu_result stream_for_work(jt_cu_stream handle, object **out);
void enqueue(object *stream, operation work);
void perform(const operation *work);
void discard(object *queue);
void run_until(object *stream, size_t number);
void run_context(const object *context);

/* capture.c. Invalidates the captures that forbid the present call. */
jt_cu_result forbid_in_capture(bool even_if_relaxed);
object *blocking_capture(const object *stream);

#endif
