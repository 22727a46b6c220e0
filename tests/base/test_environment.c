#include <sys/wait.h>
#include <unistd.h>

#include "base/environment.h"
#include "support/check.h"

static void empty_means_unset(void)
{
    setenv("SETTING", "", 1);
    CHECK(!jt_env("SETTING") && !jt_env_flag("SETTING"));
    setenv("SETTING", "x", 1);
    CHECK_STRING(jt_env("SETTING"), "x");
}

static void flags_know_their_negatives(void)
{
    const char *off[] = {"0", "False", "NO", "off"}, *on[] = {"1", "true", "yes", "2"};
    for (size_t i = 0; i < JT_COUNT(off); i++) {
        setenv("SETTING", off[i], 1);
        CHECK(!jt_env_flag("SETTING"));
        setenv("SETTING", on[i], 1);
        CHECK(jt_env_flag("SETTING"));
    }
}

static void integers_are_checked(void)
{
    long value = 7;
    unsetenv("SETTING");
    CHECK_OK(jt_env_integer("SETTING", 0, 64, &value, &err));
    const char *bad[] = {"-1", "65", "4x", "four", "1.5", " ", "99999999999999999999"};
    for (size_t i = 0; i < JT_COUNT(bad); i++) {
        setenv("SETTING", bad[i], 1);
        CHECK_FAILS(jt_env_integer("SETTING", 0, 64, &value, &err), "setting-invalid", "0 to 64");
    }
    CHECK_INT(value, 7);
    setenv("SETTING", "64", 1);
    CHECK_OK(jt_env_integer("SETTING", 0, 64, &value, &err));
    CHECK_INT(value, 64);
}

static void only_the_child_of_a_fork_is_a_new_generation(void)
{
    unsigned before = jt_fork_generation();
    pid_t child = fork();
    if (child == 0)
        _exit(jt_fork_generation() == before);
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    CHECK_INT(status, 0);
    CHECK_INT(jt_fork_generation(), before);
}

int main(void)
{
    RUN(empty_means_unset);
    RUN(flags_know_their_negatives);
    RUN(integers_are_checked);
    RUN(only_the_child_of_a_fork_is_a_new_generation);
    return 0;
}
