#include "analysis/profile/answers.h"

#include <stdlib.h>

#include "analysis/profile/answerers.h"

const struct result *profile_row(const struct profile_rows *rows, enum test test, const char *load)
{
    FOR_EACH (const struct result *, row, *rows)
        if ((*row)->test == test && text_equal((*row)->load, load))
            return *row;
    return NULL;
}

struct label p99_label(const struct latency *latency)
{
    return latency_label((double)latency->p99);
}

/* An answer is read, and passed on, without the warnings, so it names those that undo it. */
static void add_doubts(const struct profile_rows *rows, struct answer *answer)
{
    static const struct {
        const char *code, *sentence;
    } doubts[] = {
        {"cached", "A cache may have answered in place of the device: see the warning 'cached'."},
        {"unwritten", "Blocks that were never written were read, which can be faster than reading "
                      "data: see the warning 'unwritten'."},
        {"merged", "The kernel joined neighbouring I/Os, so the device served fewer and larger "
                   "requests: see the warning 'merged'."},
        {"maybe-merged", "The kernel may have joined neighbouring I/Os into fewer requests: see "
                         "the warning 'maybe-merged'."},
        {"throttled", "A cgroup's limit held it back, so the device may do better."},
        {"cpu-bound", "The CPU was the limit in some of these, so the device may do better."},
    };
    for (size_t i = 0; i < COUNT_OF(doubts); i++) {
        bool raised = false;
        FOR_EACH (const struct result *, row, *rows)
            raised |= warning_find(&(*row)->warnings, doubts[i].code) != NULL;
        if (raised)
            remark_add(&answer->sentences, "%s", doubts[i].sentence);
    }
}

static bool is_answered(const struct document *document, const char *id)
{
    FOR_EACH (const struct answer, answer, document->answers)
        if (text_equal(answer->id, id))
            return true;
    return false;
}

static void add_answers(const struct profile *profile, struct document *document)
{
    static answerer *const answerers[PROFILE_COUNT] = {
        answer_overview, answer_etcd, answer_journal, answer_oltp, answer_cloud, answer_ssd};
    FOR_EACH (const struct result, first, document->results) {
        if (!first->complete || first->total || is_answered(document, first->id))
            continue;
        struct profile_rows rows = {.all_ran = document->complete};
        FOR_EACH (const struct result, row, document->results)
            if (row->complete && !row->total && text_equal(row->id, first->id))
                *LIST_ADD(rows) = row;
        struct answer *answer = LIST_ADD(document->answers);
        TEXT_COPY(answer->profile, profile_names[profile->kind]);
        TEXT_COPY(answer->id, first->id);
        answerers[profile->kind](&rows, answer);
        add_doubts(&rows, answer);
        free(rows.items);
    }
}

bool answers_conclude(const struct profile *profile, struct document *document, bool ok,
                      struct error *error)
{
    if (!ok && error->class > ERROR_VERDICT)
        document_fail(document, error);
    add_answers(profile, document);
    FOR_EACH (const struct answer, answer, document->answers)
        if (answer->verdict == ANSWER_MISSED && (ok || error->class != ERROR_VERDICT))
            return FAIL(error, ERROR_VERDICT, "%s missed what the %s profile asks", answer->id,
                        answer->profile);
    FOR_EACH (const struct answer, answer, document->answers)
        if (answer->verdict == ANSWER_UNCLEAR && ok)
            return FAIL(error, ERROR_FAILED, "the %s profile ran too briefly to judge %s",
                        answer->profile, answer->id);
    return ok;
}
