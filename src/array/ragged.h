/* Inside a jt_ragged. */
#ifndef JT_ARRAY_RAGGED_H
#define JT_ARRAY_RAGGED_H

#include <jitney/ragged.h>

#include "array/table.h"

struct jt_ragged {
    atomic_size_t references; /* its owner's, and one for each captured launch */
    jt_site site;             /* without a device if it was made from no views */
    jt_dtype dtype;
    int rank;
    jt_ragged_value value;

    /* So that a launch checks every piece at once. The indices are -1 for packed data. */
    bool read_only;
    int64_t read_only_piece;
    uintptr_t alignment; /* the largest power of two that divides every address */
    int64_t least_aligned_piece;

    /* Separate pieces only. */
    jt_block *table;
    void *host_table;
    struct jt_ragged_head host_head;
    atomic_bool used_off_legacy_stream;
};

/* Everything zero but the fields that every kind has. NULL if memory ran out. */
jt_ragged *jt_ragged_new(jt_site site, const jt_view *example);
/* Takes one more piece, or with an index of -1 the packed data, into the summary. */
void jt_ragged_summarise(jt_ragged *ragged, const jt_view *view, int64_t index);
/* Keeps the table alive for work that has just been queued. */
void jt_ragged_note_use(const jt_ragged *used, const jt_work *work);

#endif
