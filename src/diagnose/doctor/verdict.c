#include "diagnose/doctor/verdict.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "diagnose/causes/causes.h"
#include "diagnose/doctor/blame.h"

enum {
    MOST_EVIDENCE_LINES = 6
};

#define MENDED "was tried here, and works"

static bool denies_driver(jt_cause cause)
{
    return cause == JT_CAUSE_DRIVER_MISSING || cause == JT_CAUSE_STUB_LIBRARY_LOADED ||
           cause == JT_CAUSE_DEVICE_PERMISSION || cause == JT_CAUSE_DRIVER_LIBRARY_MISMATCH;
}

/* A finding does not say whose driver it is about, so each vendor's that has a card must work. */
static bool drivers_work(const jt_trials *trials)
{
    int usable = 0;
    for (jt_vendor vendor = 0; vendor < JT_VENDOR_COUNT; vendor++) {
        if (!trials->usable_gpus[vendor] && jt_gpus_first(&trials->survey->gpus, vendor))
            return false;
        usable += trials->usable_gpus[vendor];
    }
    return usable > 0;
}

void jt_verdict_acquit_driver(const jt_trials *trials, jt_report *report)
{
    if (!drivers_work(trials))
        return;
    /* jitney goes on to a sound copy of the library, but other programs stop at a damaged one. */
    const jt_nvidia_driver *driver = &trials->survey->gpus.nvidia;
    bool is_damaged = !driver->library && driver->damage.count;
    size_t kept = 0;
    for (size_t i = 0; i < report->finding_count; i++) {
        jt_finding finding = report->findings[i];
        if (finding.severity == JT_SEVERITY_ERROR && denies_driver(finding.cause) &&
            !(is_damaged && finding.cause == JT_CAUSE_DRIVER_MISSING))
            jt_finding_free(&finding);
        else
            report->findings[kept++] = finding;
    }
    report->finding_count = kept;
}

/* Two findings with one of these causes may well be about different things. */
static bool is_broad(jt_cause cause)
{
    return cause == JT_CAUSE_TOOL_FAILED || cause == JT_CAUSE_LIBRARY_NOT_FOUND ||
           cause == JT_CAUSE_HEADER_MISSING || cause == JT_CAUSE_BUILT_WITHOUT_GPU ||
           cause == JT_CAUSE_NO_KERNEL_IMAGE || cause == JT_CAUSE_EXTENSION_ABI_MISMATCH ||
           cause == JT_CAUSE_OPTIONAL_MODULE_NOT_BUILT;
}

static const char *last_line(const char *text)
{
    const char *feed = strrchr(text, '\n');
    return feed ? feed + 1 : text;
}

static bool is_same_fault(const jt_finding *known, const jt_finding *new)
{
    if (known->cause != new->cause)
        return false;
    return !is_broad(new->cause) || strcmp(known->summary, new->summary) == 0 ||
           (strcmp(new->evidence, JT_NO_OUTPUT) != 0 &&
            strcmp(last_line(known->evidence), last_line(new->evidence)) == 0);
}

static jt_finding *finding_of(const jt_trial *trial, const jt_report *report)
{
    return trial && trial->blamed ? &report->findings[trial->blamed - 1] : NULL;
}

/* The finding that already explains `new`, or NULL. */
static jt_finding *find_root(const jt_trial *trial, const jt_finding *new, const jt_report *report)
{
    jt_finding *same = NULL, *root = NULL;
    for (size_t i = 0; i < report->finding_count; i++) {
        jt_finding *known = &report->findings[i];
        if (is_same_fault(known, new) && (!same || known->severity < same->severity))
            same = known;
        else if (!root && known->severity == JT_SEVERITY_ERROR && !is_broad(known->cause) &&
                 jt_cause_follows(new->cause, known->cause))
            root = known;
    }
    if (same || root || new->cause != JT_CAUSE_TOOL_FAILED)
        return same ? same : root;
    /* A failure that shows no cause of its own is put down to a known fault in what it uses. */
    if (trial->original && trial->original->blamed)
        return finding_of(trial->original, report);
    if (!trial->uses_nvcc)
        return NULL;
    const jt_cxx *compiler = trial->all->survey->compilers.of_nvcc;
    for (size_t i = 0;
         !trial->original && compiler && compiler->defect && i < report->finding_count; i++)
        if (report->findings[i].cause == JT_CAUSE_HOST_COMPILER_MISSING)
            return &report->findings[i];
    return finding_of(jt_trial_find(trial->all, "nvcc"), report);
}

static void extend(jt_report *report, char **field, const char *lines, int size)
{
    char *longer = jt_format("%s%s%.*s", *field, **field ? "\n" : "", size, lines);
    report->failed |= !longer;
    if (longer) {
        free(*field);
        *field = longer;
    }
}

void jt_verdict_excuse_target(const jt_trials *trials, jt_report *report)
{
    bool needed = jt_trials_are_narrowed(trials);
    for (jt_tool tool = 0; tool < JT_TOOL_COUNT; tool++)
        needed |= trials->survey->tools[tool].build == JT_BUILD_ROCM;
    for (size_t i = 0; jt_trials_ran_on_amd(trials) && i < report->finding_count; i++) {
        jt_finding *finding = &report->findings[i];
        if (finding->cause != JT_CAUSE_ROCM_TARGET_UNSUPPORTED)
            continue;
        extend(report, &finding->evidence,
               "jitney's own kernels run, since they need none of ROCm's libraries", INT_MAX);
        if (!needed)
            finding->severity = JT_SEVERITY_WARNING;
    }
}

static size_t count_lines(const char *text)
{
    size_t count = 1;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

static void absorb(jt_report *report, jt_finding *known, const jt_finding *new)
{
    if (new->severity < known->severity)
        known->severity = new->severity;
    const char *line = new->cause == JT_CAUSE_TOOL_FAILED ? new->summary : new->evidence;
    if (count_lines(known->evidence) < MOST_EVIDENCE_LINES)
        extend(report, &known->evidence, line, (int)strcspn(line, "\n"));
}

static void add_option(const char *name, const char *value, jt_text *out)
{
    if (!value)
        return;
    jt_text_format(out, " %s ", name);
    jt_escape_shell(out, value);
}

/* With doctor's own options, since those chose the environment that was tried. */
static void offer_exec(const jt_trials *trials, jt_report *report, jt_finding *finding)
{
    if (strstr(finding->fix, MENDED))
        return;
    const jt_setup_options *setup = trials->setup;
    jt_text command = {0}, shown = {0};
    jt_text_add(&command, "jitney exec");
    for (size_t i = 0; setup && i < setup->tool_count; i++)
        add_option("--for", setup->tools[i], &command);
    add_option("--toolkit", setup ? setup->toolkit : NULL, &command);
    add_option("--python", setup ? setup->python : NULL, &command);
    jt_text_add(&command, " -- COMMAND");
    jt_escape_terminal(&shown, jt_text_string(&command), command.size);
    if (strstr(finding->fix, jt_text_string(&shown))) {
        extend(report, &finding->fix, "that jitney exec " MENDED, INT_MAX);
    } else {
        extend(report, &finding->fix, "this " MENDED ":", INT_MAX);
        extend(report, &finding->fix, jt_text_string(&shown), INT_MAX);
    }
    report->failed |= command.failed || shown.failed;
    jt_text_free(&command);
    jt_text_free(&shown);
}

static void add_failure(jt_trial *trial, jt_report *report)
{
    jt_report *own = jt_report_create();
    if (own)
        jt_trial_blame(trial, own);
    if (jt_report_finish(own, &own, NULL) != JT_OK) {
        report->failed = true;
        return;
    }
    for (size_t i = 0; i < own->finding_count && !report->failed; i++) {
        const jt_finding *new = &own->findings[i];
        jt_finding *known = find_root(trial, new, report);
        size_t place = known ? (size_t)(known - report->findings) : report->finding_count;
        if (!known)
            jt_report_add(report, new->cause, new->severity, "%s" JT_EVIDENCE "%s" JT_FIX "%s",
                          new->summary, new->evidence, new->fix);
        else if (known != finding_of(trial->original, report))
            absorb(report, known, new);
        if (i == 0)
            trial->blamed = place + 1;
    }
    jt_report_free(own);
    if (!report->failed && trial->blamed && trial->repeat &&
        jt_child_succeeded(&trial->repeat->child))
        offer_exec(trial->all, report, finding_of(trial, report));
}

void jt_verdict_add_trials(jt_trials *trials, jt_report *report)
{
    for (jt_trial *trial = trials->first; trial && !report->failed; trial = trial->next)
        if (!trial->silent && !jt_child_succeeded(&trial->child))
            add_failure(trial, report);
}

static bool comes_before(const jt_finding *one, const jt_finding *other)
{
    if (one->severity != other->severity)
        return one->severity < other->severity;
    return jt_cause_rank(one->cause) < jt_cause_rank(other->cause);
}

/* By insertion, which keeps equals in the order in which they were found. */
void jt_verdict_sort(jt_report *report)
{
    for (size_t i = 1; i < report->finding_count; i++) {
        jt_finding moved = report->findings[i];
        size_t place = i;
        for (; place && comes_before(&moved, &report->findings[place - 1]); place--)
            report->findings[place] = report->findings[place - 1];
        report->findings[place] = moved;
    }
}
