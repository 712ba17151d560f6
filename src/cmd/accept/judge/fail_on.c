#include "cmd/accept/judge/fail_on.h"

#include <string.h>

/* "any" stands for the first kind alone: only the disk's faults count against the disk. */
static const char *const of_disk[] = {"weak-sectors",
                                      "slow-regions",
                                      "slow-outlier",
                                      "random-write-collapse",
                                      "incident",
                                      "early-error",
                                      "reallocated",
                                      "past-errors",
                                      "pending",
                                      "cable",
                                      "smart-missing",
                                      "smart-attribute",
                                      "self-test",
                                      "worn",
                                      "hot",
                                      "farm-hours",
                                      NULL};
static const char *const of_run[] = {"restarted", "not-blank",       "cached",
                                     "state",     "engine-fallback", NULL};

/* The rest of a run may heal pending sectors, or show that a slow region is the disk's usual. */
static const char *const of_whole_run[] = {"pending", "slow-regions", NULL};

/* Only a pass over the whole range looks for these. */
static const char *const of_full_pass[] = {"weak-sectors", "slow-regions", NULL};

/* Steps over one code. False at the end. */
static bool next_code(const char **codes, char *code, size_t size)
{
    if (!*codes)
        return false;
    size_t length = strcspn(*codes, ",");
    text_format(code, size, "%.*s", (int)length, *codes);
    *codes = (*codes)[length] ? *codes + length + 1 : NULL;
    return true;
}

static void append_codes(struct error *error, const char *const *codes)
{
    for (; *codes; codes++)
        error_append(error, ", %s", *codes);
}

bool fail_on_check(const char *codes, bool quick, struct error *error)
{
    char code[64];
    while (next_code(&codes, code, sizeof code)) {
        if (quick && text_index(of_full_pass, code) >= 0)
            return FAIL(error, ERROR_USAGE, "--fail-on: --quick does not look for %s", code);
        if (!text_equal(code, "any") && text_index(of_disk, code) < 0 &&
            text_index(of_run, code) < 0) {
            error_set(error, ERROR_USAGE, 0, "--fail-on: '%s' is not one of any", code);
            append_codes(error, of_disk);
            append_codes(error, of_run);
            return false;
        }
    }
    return true;
}

static bool covers(const char *codes, const char *wanted)
{
    char code[64];
    while (next_code(&codes, code, sizeof code))
        if (text_equal(code, wanted) || (text_equal(code, "any") && text_index(of_run, wanted) < 0))
            return true;
    return false;
}

void fail_on_apply(const char *codes, struct acceptance *acceptance)
{
    FOR_EACH (const struct warning, warning, acceptance->warnings)
        if (covers(codes, warning->code) &&
            (acceptance->finished || text_index(of_whole_run, warning->code) < 0)) {
            remark_add(&acceptance->reasons, "It has the warning %s, which --fail-on forbids.",
                       warning->code);
            acceptance->verdict = VERDICT_FAIL;
        }
}
