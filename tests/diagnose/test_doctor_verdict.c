/* What doctor withdraws once jitney has started the driver. The machine is made up. */
#include "diagnose/doctor/verdict.h"
#include "support/check.h"

static bool is_withdrawn(jt_nvidia_driver driver)
{
    jt_survey survey = {.gpus.nvidia = driver};
    jt_trials trials = {.survey = &survey, .usable_gpus[JT_VENDOR_NVIDIA] = 1};
    jt_report *report = jt_report_create();
    CHECK(report);
    jt_report_add(report, JT_CAUSE_DRIVER_MISSING, JT_SEVERITY_ERROR,
                  "no driver" JT_EVIDENCE "the files" JT_FIX "mend it");
    jt_verdict_acquit_driver(&trials, report);
    bool withdrawn = report->finding_count == 0;
    jt_report_free(report);
    return withdrawn;
}

static void a_damaged_library_counts_where_the_loader_stops_at_it(void)
{
    jt_strings damage = {0};
    jt_strings_add(&damage, "/lib/libcuda.so.1 is empty");
    char sound[] = "/usr/lib/libcuda.so.1";
    CHECK(is_withdrawn((jt_nvidia_driver){0}));
    CHECK(is_withdrawn((jt_nvidia_driver){.library = sound, .damage = damage}));
    CHECK(!is_withdrawn((jt_nvidia_driver){.damage = damage}));
    jt_strings_free(&damage);
}

int main(void)
{
    RUN(a_damaged_library_counts_where_the_loader_stops_at_it);
    return 0;
}
