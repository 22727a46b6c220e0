/* Lists, jt_ragged and its pieces, on the host and as a kernel sees them. */
#include "support/devices.h"

enum {
    ROWS = 4000,
    COLUMNS = 3,
    PIECES = 300
};

static const char source_text[] =
    "__global__ void sums(long *out, jt::ragged<const int, 2> r) {\n"
    "    long i = blockIdx.x * (long)blockDim.x + threadIdx.x;\n"
    "    if (i >= r.rows()) return;\n"
    "    jt::location at = r.locate(i);\n"
    "    auto piece = r[at.piece];\n"
    "    out[i] = at.piece;\n"
    "    for (long j = 0; j < piece.shape[1]; j++) out[i] += (j + 2) * piece(at.row, j);\n"
    "}\n"
    "__global__ void clear(jt::ragged<int, 2> r) { if (r.size()) r[0](0, 0) = 0; }";

static int numbers[ROWS * COLUMNS];
static jt_view table, out;
static jt_kernel *sums;

typedef struct pieces {
    jt_view views[PIECES];
    int64_t shapes[PIECES][2], strides[PIECES][2];
} pieces;

static void set_piece(pieces *all, int index, int64_t first_row, int64_t rows)
{
    memcpy(all->shapes[index], (int64_t[]){rows, COLUMNS}, sizeof all->shapes[index]);
    memcpy(all->strides[index], (int64_t[]){COLUMNS, 1}, sizeof all->strides[index]);
    all->views[index] =
        jt_view_of(table.tensor.data, table.tensor.place, I32, 2, all->shapes[index]);
    all->views[index].tensor.strides = all->strides[index];
    all->views[index].tensor.byte_offset = (uint64_t)first_row * COLUMNS * sizeof(int);
}

static int64_t check_kernel_sees(const pieces *all, jt_arg arg)
{
    static int64_t seen[ROWS];
    CHECK_OK(jt_zero(runtime, &out, NULL, &err));
    CHECK_OK(LAUNCH(sums, ROWS, jt_arg_view(&out), arg));
    download(seen, &out);
    int64_t rows = 0;
    for (int g = 0; g < PIECES; g++) {
        const int *first = numbers + all->views[g].tensor.byte_offset / sizeof(int);
        for (int64_t i = 0; i < all->shapes[g][0]; i++) {
            int64_t expected = g;
            for (int64_t j = 0; j < all->shapes[g][1]; j++)
                expected += (j + 2) * first[i * all->strides[g][0] + j * all->strides[g][1]];
            CHECK_INT(seen[rows++], expected);
        }
    }
    CHECK_INT(seen[rows], 0);
    return rows;
}

static void check_and_free(const pieces *all, jt_ragged *ragged, int64_t first_row)
{
    CHECK_INT(jt_ragged_rows(ragged), check_kernel_sees(all, jt_arg_ragged(ragged)));
    CHECK_INT(jt_ragged_count(ragged), PIECES);
    CHECK(jt_ragged_device(ragged) == device);
    jt_piece piece;
    for (int g = 0; g < PIECES; first_row += all->shapes[g++][0]) {
        CHECK_OK(jt_ragged_piece(ragged, g, NULL, &piece, &err));
        CHECK(jt_view_address(&piece.view) == jt_view_address(&all->views[g]));
        CHECK_INT(piece.first_row, first_row);
        for (int axis = 0; axis < 2; axis++) {
            CHECK_INT(piece.view.tensor.shape[axis], all->shapes[g][axis]);
            if (all->shapes[g][0] && all->shapes[g][axis] > 1)
                CHECK_INT(piece.view.tensor.strides[axis], all->strides[g][axis]);
        }
    }
    CHECK_FAILS(jt_ragged_piece(ragged, PIECES, NULL, &piece, &err), "argument-range", "300");
    CHECK_FAILS(jt_ragged_piece(ragged, -1, NULL, &piece, &err), "argument-range", "-1");
    jt_ragged_free(ragged);
}

static void separate_arrays_may_differ_in_shape_and_strides(void)
{
    static pieces all;
    for (int variety = 0; variety < 3; variety++) {
        for (int g = 0; g < PIECES; g++) {
            set_piece(&all, g, 100 + random_below(ROWS - 200), random_below(10));
            for (int axis = 0; axis < 2 && variety > 0; axis++)
                all.strides[g][axis] = random_below(21) - 10;
            if (variety > 1)
                all.shapes[g][1] = random_below(5);
        }
        check_kernel_sees(&all, jt_arg_list(all.views, PIECES));
        jt_ragged *ragged;
        CHECK_OK(jt_ragged_from_views(runtime, all.views, PIECES, &ragged, &err));
        check_and_free(&all, ragged, 0);
    }
}

static void offsets_of_each_type_need_not_start_at_0(void)
{
    static pieces all;
    for (int kind = 0; kind < 4; kind++) {
        int64_t wide[PIECES + 1] = {random_below(50)};
        int32_t narrow[PIECES + 1] = {(int32_t)wide[0]};
        for (int g = 0; g < PIECES; g++) {
            narrow[g + 1] = (int32_t)(wide[g + 1] = wide[g] + random_below(10));
            set_piece(&all, g, wide[g], wide[g + 1] - wide[g]);
        }
        jt_dtype dtype = jt_dtype_of(kind % 2 ? JT_UINT : JT_INT, kind < 2 ? 32 : 64);
        jt_view offsets = upload(kind < 2 ? (void *)narrow : wide, dtype, SHAPE(PIECES + 1));
        jt_ragged *ragged;
        CHECK_OK(jt_ragged_from_offsets(runtime, &table, &offsets, NULL, &ragged, &err));
        check_and_free(&all, ragged, wide[0]);
    }
}

static void bad_offsets_are_named(void)
{
    const struct {
        jt_view offsets;
        const char *cause, *words;
    } cases[] = {
        {upload((int[]){0, 5, 4}, I32, SHAPE(3)), "offsets-invalid", "offset 2 is 4"},
        {upload((int[]){-1, 5}, I32, SHAPE(2)), "offsets-invalid", "offset 0 is -1"},
        {upload((int[]){0, ROWS + 1}, I32, SHAPE(2)), "offsets-invalid", "4000 rows"},
        {upload((uint64_t[]){0, UINT64_MAX}, jt_dtype_of(JT_UINT, 64), SHAPE(2)), "offsets-invalid",
         "18446744073709551615"},
        {upload(NULL, I32, SHAPE(0)), "offsets-invalid", "no offsets"},
        {upload(NULL, F32, SHAPE(2)), "argument-dtype", "float32"},
        {upload(NULL, I32, SHAPE(2, 2)), "argument-rank", "(2, 2)"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        jt_ragged *ragged;
        CHECK_FAILS(jt_ragged_from_offsets(runtime, &table, &cases[i].offsets, NULL, &ragged, &err),
                    cases[i].cause, cases[i].words);
        CHECK(!ragged);
    }
}

static void the_odd_array_of_a_list_is_named(void)
{
    static const char *const causes[] = {"argument-dtype", "argument-rank", "argument-read-only",
                                         "argument-alignment"};
    jt_kernel *clear = kernel_from(source_text, "clear");
    for (size_t fault = 0; fault < COUNT(causes); fault++) {
        jt_view list[] = {table, table, table, table};
        list[2].tensor.dtype = fault == 0 ? F32 : I32;
        list[2].tensor.rank = fault == 1 ? 1 : 2;
        list[2].read_only = fault == 2;
        list[2].tensor.byte_offset = fault == 3;
        CHECK_FAILS(LAUNCH(clear, 1, jt_arg_list(list, 4)), causes[fault], "item 2");
        jt_ragged *ragged;
        if (fault < 2) {
            CHECK_FAILS(jt_ragged_from_views(runtime, list, 4, &ragged, &err), causes[fault],
                        "item 2");
            continue;
        }
        CHECK_OK(jt_ragged_from_views(runtime, list, 4, &ragged, &err));
        CHECK_FAILS(LAUNCH(clear, 1, jt_arg_ragged(ragged)), causes[fault], "item 2");
        jt_ragged_free(ragged);
    }
    CHECK_FAILS(LAUNCH(clear, 1, jt_arg_view(&table)), "argument-type", "list");
}

static void no_pieces_is_no_error(void)
{
    static const pieces none;
    jt_view zero = upload(NULL, I64, SHAPE(1));
    jt_ragged *made[2];
    CHECK_OK(jt_ragged_from_views(runtime, NULL, 0, &made[0], &err));
    CHECK_OK(jt_ragged_from_offsets(runtime, &table, &zero, NULL, &made[1], &err));
    CHECK(!jt_ragged_device(made[0]));
    check_kernel_sees(&none, jt_arg_list(NULL, 0));
    for (int i = 0; i < 2; i++) {
        CHECK_INT(jt_ragged_count(made[i]), 0);
        check_kernel_sees(&none, jt_arg_ragged(made[i]));
        jt_ragged_free(made[i]);
    }
}

static void tests(void)
{
    random_fill(numbers, sizeof numbers);
    table = upload(numbers, I32, SHAPE(ROWS, COLUMNS));
    out = upload(NULL, I64, SHAPE(ROWS));
    sums = kernel_from(source_text, "sums");
    RUN(separate_arrays_may_differ_in_shape_and_strides);
    RUN(offsets_of_each_type_need_not_start_at_0);
    RUN(bad_offsets_are_named);
    RUN(the_odd_array_of_a_list_is_named);
    RUN(no_pieces_is_no_error);
}

int main(void)
{
    on_every_device(tests);
}
