#include "base/error.h"
#include "support/check.h"

static void an_error_has_three_fields(void)
{
    jt_error *err = NULL;
    CHECK_INT(
        jt_fail(&err, JT_CAUSE_NAME_INVALID, "%s is no name" JT_FIX "use %s %d", "1x", "x", 1),
        JT_INVALID);
    CHECK_INT(jt_error_status(err), JT_INVALID);
    CHECK_STRING(jt_error_cause(err), "name-invalid");
    CHECK_STRING(jt_error_message(err), "1x is no name");
    CHECK_STRING(jt_error_fix(err), "use x 1");
    CHECK(jt_error_is(err, JT_CAUSE_NAME_INVALID));
    CHECK(!jt_error_is(err, JT_CAUSE_ARCH_UNKNOWN) && !jt_error_is(NULL, JT_CAUSE_NAME_INVALID));
    jt_error_free(err);
    CHECK_INT(jt_fail(NULL, JT_CAUSE_COMPILE_FAILED, "discarded"), JT_COMPILE_FAILED);
}

static void a_users_text_cannot_split_the_message(void)
{
    jt_error *err = NULL, *copy = NULL;
    jt_error_store(&err, JT_CAUSE_NAME_INVALID, "%s" JT_FIX "mend it", "a" JT_FIX "%s");
    CHECK_INT(jt_error_repeat(err, &copy), JT_INVALID);
    jt_error_free(err);
    CHECK_STRING(jt_error_message(copy), "a" JT_FIX "%s");
    CHECK_STRING(jt_error_fix(copy), "mend it");
    jt_error_free(copy);
}

static void a_long_message_is_kept_whole(void)
{
    jt_error *err = NULL, *copy = NULL, *passed = NULL;
    jt_error_store(&err, JT_CAUSE_COMPILE_FAILED, "%1000000s", "end");
    jt_error_repeat(err, &copy);
    CHECK_INT(jt_error_pass(err, NULL), JT_COMPILE_FAILED);
    CHECK_INT(jt_error_pass(copy, &passed), JT_COMPILE_FAILED);
    CHECK_INT(strlen(jt_error_message(passed)), 1000000);
    CHECK(!jt_error_fix(passed));
    jt_error_free(passed);
}

static void running_out_of_memory_is_an_ordinary_error(void)
{
    jt_error *err = NULL;
    CHECK_INT(jt_no_memory(&err), JT_NO_MEMORY);
    CHECK_STRING(jt_error_cause(err), "host-out-of-memory");
    jt_error_free(err);
    jt_error_free(NULL);
}

static void cause_ids_are_distinct_and_kebab_case(void)
{
#define X(name, id, status) id,
    static const char *const ids[] = {JT_CAUSES(X)};
#undef X
    for (size_t i = 0; i < JT_COUNT(ids); i++) {
        CHECK_INT(strspn(ids[i], "abcdefghijklmnopqrstuvwxyz0123456789-"), strlen(ids[i]));
        for (size_t j = 0; j < i; j++)
            CHECK(strcmp(ids[i], ids[j]) != 0);
    }
}

int main(void)
{
    RUN(an_error_has_three_fields);
    RUN(a_users_text_cannot_split_the_message);
    RUN(a_long_message_is_kept_whole);
    RUN(running_out_of_memory_is_an_ordinary_error);
    RUN(cause_ids_are_distinct_and_kebab_case);
    return 0;
}
