/* Arithmetic on steps: zeros and ones drop out, and factors that are the same for many pairs are
 * gathered, so that each pair pays for one multiplication. */
#include "pairwise/generator/program.h"

static const double log2_of_e = 1.4426950408889634;

jt_step_id jt_scalars_number(jt_scalars *steps, double value)
{
    return jt_scalars_add(steps, (jt_program_step){.kind = JT_STEP_NUMBER, .value = value});
}

static bool is_number(const jt_scalars *steps, jt_step_id id, double value)
{
    return steps->items[id].kind == JT_STEP_NUMBER && steps->items[id].value == value;
}

/* Whether a step on both would be done once for many pairs. */
static bool stay_outside(const jt_scalars *steps, jt_step_id a, jt_step_id b)
{
    return (steps->items[a].depends | steps->items[b].depends) < JT_ON_PAIR;
}

static jt_step_id plain(jt_scalars *steps, const char *code, jt_arithmetic arithmetic, int count,
                        jt_step_id a, jt_step_id b)
{
    return jt_scalars_add(steps, (jt_program_step){JT_STEP_REAL, arithmetic, code,
                                                   .operand_count = count, .operands = {a, b}});
}

static jt_step_id negative(jt_scalars *steps, jt_step_id a)
{
    return plain(steps, "-$0", JT_ARITHMETIC_NEGATE, 1, a, 0);
}

static jt_step_id product(jt_scalars *steps, jt_step_id a, jt_step_id b)
{
    if (is_number(steps, a, 0) || is_number(steps, b, 1))
        return a;
    if (is_number(steps, b, 0) || is_number(steps, a, 1))
        return b;
    return plain(steps, "$0 * $1", JT_ARITHMETIC_MULTIPLY, 2, a < b ? a : b, a < b ? b : a);
}

/* `factor` is the same for many pairs. It takes in the like factors of `id`. */
static jt_step_id scaled(jt_scalars *steps, jt_step_id id, jt_step_id factor)
{
    while (!stay_outside(steps, id, id)) {
        const jt_program_step step = steps->items[id];
        int outer = step.arithmetic == JT_ARITHMETIC_MULTIPLY &&
                    !stay_outside(steps, step.operands[0], factor);
        if (step.arithmetic == JT_ARITHMETIC_NEGATE) {
            factor = negative(steps, factor);
            id = step.operands[0];
        } else if (step.arithmetic == JT_ARITHMETIC_MULTIPLY &&
                   stay_outside(steps, step.operands[outer], factor)) {
            factor = product(steps, factor, step.operands[outer]);
            id = step.operands[!outer];
        } else {
            break;
        }
    }
    return product(steps, id, factor);
}

/* A sum with a constant of ordinary size is 0, or far above the subnormal numbers. */
static bool is_never_subnormal(const jt_scalars *steps, jt_step_id id)
{
    const jt_program_step *step = &steps->items[id];
    bool is_sum =
        step->arithmetic == JT_ARITHMETIC_ADD || step->arithmetic == JT_ARITHMETIC_SUBTRACT;
    for (int i = 0; is_sum && i < step->operand_count; i++) {
        const jt_program_step *term = &steps->items[step->operands[i]];
        if (term->kind == JT_STEP_NUMBER && (term->value > 1e-15 || term->value < -1e-15))
            return true;
    }
    return false;
}

jt_step_id jt_scalars_sum(jt_scalars *steps, jt_step_id left, jt_step_id right)
{
    if (is_number(steps, left, 0) || is_number(steps, right, 0))
        return is_number(steps, left, 0) ? right : left;
    return plain(steps, "$0 + $1", JT_ARITHMETIC_ADD, 2, left, right);
}

jt_step_id jt_scalars_map(jt_scalars *steps, const char *code, jt_arithmetic arithmetic,
                          const jt_step_id *operands, int count)
{
    jt_step_id a = operands[0], b = count > 1 ? operands[1] : 0;
    bool a_is_outside = stay_outside(steps, a, a), b_is_outside = stay_outside(steps, b, b);
    switch (arithmetic) {
    case JT_ARITHMETIC_ADD:
        return jt_scalars_sum(steps, a, b);
    case JT_ARITHMETIC_SUBTRACT:
        if (is_number(steps, b, 0))
            return a;
        break;
    case JT_ARITHMETIC_MULTIPLY:
        if (!steps->may_round || a_is_outside == b_is_outside)
            return product(steps, a, b);
        return a_is_outside ? scaled(steps, b, a) : scaled(steps, a, b);
    case JT_ARITHMETIC_DIVIDE:
        if (steps->may_round && b_is_outside && !a_is_outside)
            return scaled(steps, a,
                          plain(steps, "$0 / $1", arithmetic, 2, jt_scalars_number(steps, 1), b));
        if (steps->may_round && !b_is_outside && is_never_subnormal(steps, b))
            code = "pw::divide_by_normal($0, $1)";
        break;
    case JT_ARITHMETIC_EXP:
        if (steps->may_round)
            return plain(steps, "pw::exp2($0)", JT_ARITHMETIC_RISING, 1,
                         scaled(steps, a, jt_scalars_number(steps, log2_of_e)), 0);
        break;
    default:
        break;
    }
    return jt_scalars_add(steps,
                          (jt_program_step){JT_STEP_REAL, arithmetic, code, .operand_count = count,
                                            .operands = {a, b, count > 2 ? operands[2] : 0}});
}
