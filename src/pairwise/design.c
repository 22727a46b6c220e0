#include "pairwise/design.h"

#include "backend/runtime.h"
#include "base/integers.h"
#include "base/log.h"

enum {
    TILE_BYTES = 32 << 10,
    MOST_TILE_COLUMNS = 256,
    STEPS_IN_A_ROUND = 400, /* of pairs that are written out one after the other */
    RESULTS_IN_A_ROUND = 144,
    MOST_COLUMNS_IN_A_ROUND = 8,
    MATRIX_TILE_COLUMNS = 32,
    MOST_DEPTH = 128, /* of a product whose rows stay in registers */
    MOST_WORDS_BESIDE_MOST_DEPTH = 40,
    WORDS_OF_A_MATRIX_TILE = 72, /* its sums, and what its loops keep */
    WORDS_FOR_THREE_BLOCKS = 168,
    RESULTS_IN_A_SERIAL_ROUND = 64,
    SERIAL_ROWS = 32,
    SERIAL_STATE_BYTES = 128 << 10
};

static int round_up(int number, int multiple)
{
    return (int)jt_divide_up(number, multiple) * multiple;
}

/* No less than sizeof(fold<1>) in jitney/builtin/folds.cuh, which checks. */
static size_t state_bytes(const jt_design *self)
{
    const jt_pairwise *pairwise = self->pairwise;
    int count = self->stages.result_count, index_bytes = self->variant->long_indices ? 8 : 4;
    if (pairwise->fold == JT_FOLD_SUM || pairwise->fold == JT_FOLD_SHIFTED_EXP)
        return (size_t)round_up(2 * count * self->total_bytes, 8);
    count *= pairwise->fold == JT_FOLD_K_MIN ? pairwise->k : 1;
    return (size_t)round_up(count * self->real_bytes, 8) + (size_t)round_up(count * index_bytes, 8);
}

static size_t row_bytes(const jt_design *self)
{
    return (size_t)self->stages.kept[JT_ON_ROW] * (size_t)self->real_bytes + state_bytes(self);
}

/* On a GPU, each column's values that are read from shared memory serve this many pairs. On a CPU,
 * the rows are the lanes of its vectors. */
static int rows_for_each_thread(const jt_design *self)
{
    const jt_stages *stages = &self->stages;
    size_t bytes = row_bytes(self), words = bytes / 4;
    if (self->variant->serial)
        return stages->has_loops || bytes * SERIAL_ROWS > SERIAL_STATE_BYTES ||
                       self->variant->few_rows
                   ? 1
                   : SERIAL_ROWS;
    if (self->variant->few_rows || stages->has_loops || stages->product.terms ||
        self->pairwise->fold == JT_FOLD_K_MIN)
        return 1;
    /* A shifted exponential holds all of a round's exponents before it can use one. */
    bool fits_four = self->pairwise->fold != JT_FOLD_SHIFTED_EXP && words <= 20;
    return fits_four && stages->pair_steps <= 64      ? 4
           : words <= 72 && stages->pair_steps <= 300 ? 2
                                                      : 1;
}

static void choose_round(jt_design *self, const jt_generated *generated)
{
    const jt_stages *stages = &self->stages;
    int64_t copies = self->variant->serial ? 1 : generated->rows;
    /* Only a GPU gains by writing pairs out; a shifted exponential rescales once for each round. */
    bool has_rounds = !self->variant->serial || self->pairwise->fold == JT_FOLD_SHIFTED_EXP;
    int most_results = self->variant->serial ? RESULTS_IN_A_SERIAL_ROUND : RESULTS_IN_A_ROUND;
    self->round = stages->has_loops || !has_rounds ? 1 : MOST_COLUMNS_IN_A_ROUND;
    while (self->round > 1 && (self->round * copies * stages->pair_steps > STEPS_IN_A_ROUND ||
                               self->round * copies * stages->result_count > most_results ||
                               self->round > generated->tile_columns))
        self->round /= 2;
}

static void choose_columns(jt_design *self, jt_generated *out)
{
    /* A column is read 16 bytes at a time. An odd number of those keeps the writes in different
     * banks. */
    int in_word = 16 / self->real_bytes, values = self->stages.kept[JT_ON_COLUMN];
    self->column_stride =
        values <= 2 ? values + !values : ((int)jt_divide_up(values, in_word) | 1) * in_word;
    int columns = TILE_BYTES / (self->column_stride * self->real_bytes);
    out->tile_columns = out->is_tiled ? MATRIX_TILE_COLUMNS : MOST_TILE_COLUMNS;
    while (out->tile_columns > columns)
        out->tile_columns /= 2;
}

static bool needs_three_products(const jt_pairwise *pairwise)
{
    return jt_fold_sums(pairwise->fold) && !pairwise->allows_tf32;
}

/* A lane then keeps four rows, and the code has all of its 32 pairs written out. */
static bool can_sum_in_place(const jt_design *self)
{
    const jt_stages *stages = &self->stages;
    return !stages->has_loops && stages->pair_steps <= 24 && state_bytes(self) <= 32 &&
           stages->kept[JT_ON_ROW] <= 4 && stages->kept[JT_ON_COLUMN] <= 2;
}

static void choose_matrix_tiles(jt_design *self, jt_generated *out)
{
    bool sums = jt_fold_sums(self->pairwise->fold), three = needs_three_products(self->pairwise);
    self->accuracy = three ? "float32" : sums ? "tf32" : "bounds";
    self->walk = !sums                    ? "search_by_bounds"
                 : can_sum_in_place(self) ? "sum_in_place"
                                          : "sum_by_rows";
    int row_words = (int)(row_bytes(self) / 4);
    self->depth = round_up(self->stages.product.terms, 16);
    if (self->depth > (row_words <= MOST_WORDS_BESIDE_MOST_DEPTH ? MOST_DEPTH : MOST_DEPTH / 2))
        self->depth = MOST_DEPTH / 2;
    int operand_words = self->depth / (three ? 1 : 2) + self->depth / 4; /* rows, and a column */
    out->resident_blocks =
        operand_words + row_words + WORDS_OF_A_MATRIX_TILE <= WORDS_FOR_THREE_BLOCKS ? 3 : 2;
}

static void choose_sizes(jt_design *self, jt_generated *out)
{
    const jt_pairwise *pairwise = self->pairwise;
    const jt_stages *stages = &self->stages;
    out->is_tiled = stages->product.terms > 0;
    out->state_bytes = state_bytes(self);
    out->rows = rows_for_each_thread(self);
    out->component_tiles = (int)jt_divide_up(stages->dim, stages->components);
    choose_columns(self, out);
    choose_round(self, out);
    if (out->is_tiled)
        choose_matrix_tiles(self, out);

    /* Only a plain log-sum-exp can do without the true maximum. The CPU's vectors and a matrix
     * tile have so many rows that one of them would always be behind. */
    const jt_program_step *weight = &stages->steps.items[stages->results[stages->result_count - 1]];
    self->shift_may_lag = pairwise->fold == JT_FOLD_SHIFTED_EXP &&
                          pairwise->exp_result == JT_EXP_LOGARITHM && stages->dim == 1 &&
                          weight->kind == JT_STEP_NUMBER && weight->value == 1 &&
                          !self->variant->serial && !out->is_tiled;
}

/* Float32's accuracy takes three of the unit's products, where differences take two instructions.
 * No size comes into this, so a gradient's schedule is always that of its reduction. */
static bool tiles_would_gain(const jt_design *self)
{
    return self->variant->matrix_rate >= (needs_three_products(self->pairwise) ? 4 : 1);
}

static void log_design(const jt_design *self, const jt_generated *generated)
{
    const jt_logger *logger = &self->pairwise->runtime->settings.logger;
    const jt_stages *stages = &self->stages;
    if (generated->is_tiled)
        jt_log(logger, "%s: matrix tiles (%s) for %s of %d terms, %d at a time; %s",
               self->pairwise->name, self->accuracy,
               stages->product.is_distance ? "a squared distance" : "an inner product",
               stages->product.terms, self->depth, self->walk);
    jt_log(logger,
           "%s: %lld steps for each pair%s, %d values kept for each row and %d for each column; %d "
           "rows a thread, %d columns a round, %d tiles of components",
           self->pairwise->name, (long long)stages->pair_steps,
           stages->has_loops ? ", with loops" : "", stages->kept[JT_ON_ROW],
           stages->kept[JT_ON_COLUMN], generated->rows, self->round, generated->component_tiles);
}

jt_status jt_design_make(const jt_pairwise *pairwise, jt_generated *generated, jt_design *out,
                         jt_error **err)
{
    *out = (jt_design){pairwise, &generated->variant,
                       .real_bytes = generated->variant.dtype.bits == 64 ? 8 : 4};
    /* Sums that are rescaled as they go get more digits in place of Kahan's correction. */
    bool wide = pairwise->sum_in_double ||
                (pairwise->fold == JT_FOLD_SHIFTED_EXP && pairwise->sum_scheme == JT_SUM_KAHAN);
    out->total_bytes = wide ? 8 : out->real_bytes;
    bool approximate = out->real_bytes == 4 && !pairwise->exact_maths;
    if (!approximate || !tiles_would_gain(out) || !jt_stages_make_tiled(pairwise, &out->stages))
        JT_TRY(jt_stages_make(pairwise, approximate, &out->stages, err));
    choose_sizes(out, generated);
    log_design(out, generated);
    return JT_OK;
}
