/* Which GPUs get matrix tiles, and that NVRTC builds those that need the most shared memory. */
#include "backend/gpu/rig.h"
#include "pairwise/reductions.h"

enum {
    ROWS = 40
};

static void note_tiles(void *is_tiled, const char *line)
{
    *(bool *)is_tiled |= strstr(line, "matrix tiles") != NULL;
}

/* Every argument is a Vi or a Vj, and the formula has length 1. */
static bool runs_tiled(int arch, const jt_pairwise_options *options)
{
    bool is_tiled = false;
    standin_machine machine = two_gpus();
    machine.arch[0] = arch;
    start_with(machine, &(jt_runtime_options){sizeof(jt_runtime_options), .log = note_tiles,
                                              .log_user = &is_tiled});
    jt_pairwise *pairwise = create(options);
    int64_t shapes[4][2];
    jt_view views[4];
    size_t count = options->alias_count;
    for (size_t i = 0; i <= count; i++) {
        shapes[i][0] = ROWS;
        shapes[i][1] = i < count ? jt_pairwise_argument_dim(pairwise, i) : 1;
        void *memory =
            standin_memory(standin_primary(0), ROWS * (size_t)shapes[i][1] * sizeof(float));
        views[i] = jt_view_of(memory, (jt_place){GPU_MEMORY, 0}, F32, 2, shapes[i]);
    }
    CHECK_OK(jt_pairwise_run(pairwise, views, count, NULL, &views[count], NULL, NULL, &err));
    CHECK_INT(standin_seen()->last_launch.block[0], is_tiled ? 128 : 64);
    jt_pairwise_free(pairwise);
    finish();
    return is_tiled;
}

static void only_a_fast_unit_pays_for_three_products(void)
{
    CHECK(runs_tiled(90, OPTIONS(ALIASES("x = Vi(2048)", "y = Vj(2048)", "b = Vj(68)"),
                                 .formula = "Sum(Cos(SqDist(x, y) * b))", .axis = 1)));
    CHECK(!runs_tiled(86, OPTIONS(ALIASES("x = Vi(32)", "y = Vj(32)"), .formula = "x | y")));
}

static void any_unit_pays_for_one(void)
{
    CHECK(runs_tiled(86,
                     OPTIONS(ALIASES("x = Vi(128)", "y = Vj(128)", "b = Vj(68)"),
                             .formula = "Sum(SqDist(x, y) * b)", .axis = 1, .precision = "tf32")));
    CHECK(runs_tiled(
        86, OPTIONS(ALIASES("x = Vi(32)", "y = Vj(32)"), .formula = "x | y", .reduction = "Max")));
}

static void a_variable_turns_them_off(void)
{
    setenv("JITNEY_MATRIX_TILES", "0", 1);
    CHECK(!runs_tiled(90, OPTIONS(ALIASES("x = Vi(32)", "y = Vj(32)"), .formula = "x | y")));
    unsetenv("JITNEY_MATRIX_TILES");
}

int main(void)
{
    skip_without_compiler();
    unsetenv("JITNEY_MATRIX_TILES");
    RUN(only_a_fast_unit_pays_for_three_products);
    RUN(any_unit_pays_for_one);
    RUN(a_variable_turns_them_off);
    return 0;
}
