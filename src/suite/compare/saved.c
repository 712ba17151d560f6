#include <math.h>

#include "suite/compare/compare.h"
#include "suite/compare/contest.h"
#include "suite/compare/jobs.h"
#include "suite/compare/sides.h"

/* The document's row i is side i, pooled. */
struct rematch {
    const struct request *request;
    const struct document *files;
    struct document *document;
    side_list sides;
    contest_list contests;
};

static const struct result *row_of(const struct rematch *rematch, const struct side *side)
{
    return &rematch->document->results.items[side - rematch->sides.items];
}

static bool is_from_one_file(const struct side *side)
{
    return side->runs.items[0].file == side->runs.items[side->runs.count - 1].file;
}

/* Every file that has either has one run of each. */
static bool are_paired_by_file(const struct side *a, const struct side *b)
{
    if (a->runs.count != b->runs.count)
        return false;
    for (size_t i = 0; i < a->runs.count; i++) {
        size_t file = a->runs.items[i].file;
        if (file != b->runs.items[i].file || (i > 0 && file == a->runs.items[i - 1].file))
            return false;
    }
    return true;
}

/* A saved comparison knows what its rows' samples are. */
static enum comparison_basis stored_basis(const struct document *file, const struct result *a,
                                          const struct result *b)
{
    FOR_EACH (const struct comparison, stored, file->comparisons)
        if (comparison_has_row(stored, stored->id, b) && text_equal(stored->baseline, a->id))
            return stored->basis;
    return BASIS_WITHIN_ONE_RUN;
}

static bool share_a_run(const struct side *a, const struct side *b)
{
    FOR_EACH (const struct saved_run, ours, a->runs)
        FOR_EACH (const struct saved_run, theirs, b->runs)
            if (ours->row->started_unix_us && is_same_run(ours->row, theirs->row))
                return true;
    return false;
}

static enum comparison_basis find_basis(const struct rematch *rematch, const struct side *a,
                                        const struct side *b)
{
    if (share_a_run(a, b)) {
        note_once(&rematch->document->notes,
                  "%s and %s hold the very same run, so there is no interval", a->name, b->name);
        return BASIS_SINGLE_RUN;
    }
    const struct saved_run *first = a->runs.items;
    if (are_paired_by_file(a, b))
        return a->runs.count > 1
                   ? BASIS_PAIRED_RUNS
                   : stored_basis(&rematch->files[first->file], first->row, b->runs.items[0].row);
    return is_from_one_file(a) || is_from_one_file(b) ? BASIS_WITHIN_ONE_RUN : BASIS_RUNS;
}

/* Among the runs that are pooled as repeats. */
static bool note_mixed_jobs(const struct rematch *rematch, const struct side *side)
{
    const char *const *paths = rematch->request->targets.items;
    const struct saved_run *first = side->runs.items;
    bool mixed = false;
    for (const struct saved_run *run = first + 1; run < first + side->runs.count; run++)
        mixed |= note_differences(&rematch->document->notes, first->row, paths[first->file],
                                  run->row, paths[run->file]);
    return mixed;
}

static bool is_matched(const side_list *sides, const struct side *side)
{
    bool is_baseline = text_equal(side->name, sides->items[0].name);
    FOR_EACH (const struct side, other, *sides)
        if (other != side && sides_match(other, side) &&
            (is_baseline || text_equal(other->name, sides->items[0].name)))
            return true;
    return false;
}

static void note_unmatched(const struct rematch *rematch)
{
    struct buffer list = {0};
    FOR_EACH (const struct side, side, rematch->sides) {
        if (list.length > 400) {
            buffer_add(&list, ", ...");
            break;
        }
        if (!is_matched(&rematch->sides, side))
            buffer_format(&list, "%s%s%s%s%s of %s", list.length ? ", " : "",
                          test_names[side->test], *side->variant ? " (" : "", side->variant,
                          *side->variant ? ")" : "", row_of(rematch, side)->id);
    }
    if (list.length > 0)
        message_add(&rematch->document->notes, "not compared, for want of a counterpart: %s",
                    list.data);
    buffer_free(&list);
}

static void add_contests(struct rematch *rematch, const struct side *baseline)
{
    const struct result *ours = row_of(rematch, baseline);
    bool mixed = note_mixed_jobs(rematch, baseline);
    FOR_EACH (const struct side, side, rematch->sides) {
        if (side == baseline || !sides_match(side, baseline))
            continue;
        const struct result *theirs = row_of(rematch, side);
        struct contest *contest =
            contest_add(&rematch->contests, ours, theirs, find_basis(rematch, baseline, side));
        TEXT_COPY(contest->comparison.variant, side->variant);
        contest->jobs_differ =
            note_differences(&rematch->document->notes, baseline->runs.items[0].row, ours->id,
                             side->runs.items[0].row, theirs->id);
        contest->jobs_differ |= note_mixed_jobs(rematch, side) || mixed;
    }
}

static void match_sides(struct rematch *rematch)
{
    FOR_EACH (const struct side, side, rematch->sides)
        side_pool(side, LIST_ADD(rematch->document->results));
    FOR_EACH (const struct side, side, rematch->sides)
        if (text_equal(side->name, rematch->sides.items[0].name))
            add_contests(rematch, side);
    note_unmatched(rematch);
}

static bool can_fail(const struct document *document, const char *id)
{
    FOR_EACH (const struct comparison, comparison, document->comparisons)
        if (!isnan(comparison->low) && text_equal(comparison->id, id))
            return true;
    return false;
}

/* A regression check that passes must have been able to fail, for every ID. */
static bool check_gate(const struct rematch *rematch, struct error *error)
{
    FOR_EACH (const struct side, side, rematch->sides) {
        const char *id = row_of(rematch, side)->id;
        if (!text_equal(side->name, rematch->sides.items[0].name) &&
            !can_fail(rematch->document, id))
            return FAIL(error, ERROR_USAGE,
                        "--fail-if-slower could never fail for %s: no test of it has an interval; "
                        "save both sides with --repeat, or give several runs of each",
                        id);
    }
    if (!comparisons_none_slower(rematch->document, error))
        return false;
    for (size_t i = 0; i < rematch->request->targets.count; i++)
        if (!rematch->files[i].complete)
            return FAIL(error, ERROR_USAGE,
                        "--fail-if-slower cannot pass %s: it is incomplete, and what it lacks "
                        "could never fail",
                        rematch->request->targets.items[i]);
    return true;
}

static bool check_something_matched(const struct rematch *rematch, struct error *error)
{
    if (rematch->document->comparisons.count > 0)
        return true;
    FOR_EACH (const struct side, side, rematch->sides)
        if (!text_equal(side->name, rematch->sides.items[0].name))
            return FAIL(
                error, ERROR_USAGE,
                "nothing to compare: no other ID has a test in common with the baseline, %s",
                rematch->sides.items[0].name);
    return FAIL(error, ERROR_USAGE,
                "nothing to compare: complete results of two or more IDs are needed; "
                "give more files, or name them with -I");
}

/* The figures are not this machine's. */
static void take_host(struct document *document, const struct document *files, size_t count)
{
    document->host = files[0].host;
    for (size_t i = 1; i < count; i++)
        if (!text_equal(files[i].host.name, files[0].host.name))
            document->host = (struct host_facts){0};
}

bool compare_saved(const struct request *request, const struct document *files,
                   struct document *document, struct error *error)
{
    struct rematch rematch = {.request = request, .files = files, .document = document};
    take_host(document, files, request->targets.count);
    bool ok = sides_gather(&rematch.sides, request, files, &document->notes, error);
    if (ok) {
        match_sides(&rematch);
        contests_judge(&rematch.contests, request->margin_pct, document);
        ok = check_something_matched(&rematch, error) &&
             (!request->fail_if_slower || check_gate(&rematch, error));
    }
    sides_free(&rematch.sides);
    return ok;
}
