#include "cmd/compare/judge/saved.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/job_difference.h"
#include "base/string_map.h"
#include "cmd/compare/judge/pair.h"
#include "cmd/compare/judge/run_group.h"
#include "cmd/compare/judge/why.h"
#include "cmd/compare/options.h"

/* The document's row i is group i, pooled. */
struct saved_comparison {
    const struct request *request;
    const struct document *files;
    struct document *document;
    run_group_list groups;
    pair_list pairs;
};

static const struct result *row_of(const struct saved_comparison *saved,
                                   const struct run_group *group)
{
    return &saved->document->results.items[group - saved->groups.items];
}

static bool is_from_one_file(const struct run_group *group)
{
    return group->runs.items[0].file == group->runs.items[group->runs.count - 1].file;
}

/* Every file that has either has one run of each. */
static bool are_paired_by_file(const struct run_group *a, const struct run_group *b)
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
    const struct comparison *of_a = NULL, *of_b = NULL;
    FOR_EACH (const struct comparison, stored, comparisons_of(file)) {
        of_a = comparison_has_row(stored, stored->id, a) ? stored : of_a;
        of_b = comparison_has_row(stored, stored->id, b) ? stored : of_b;
    }
    if (of_b && text_equal(of_b->baseline, a->id))
        return of_b->basis;
    /* The baseline may have been another. */
    if (of_a && (text_equal(of_a->baseline, b->id) || (of_b && of_a->basis == of_b->basis &&
                                                       text_equal(of_a->baseline, of_b->baseline))))
        return of_a->basis;
    return BASIS_WITHIN_ONE_RUN;
}

static bool share_a_run(const struct run_group *a, const struct run_group *b)
{
    FOR_EACH (const struct saved_run, ours, a->runs)
        FOR_EACH (const struct saved_run, theirs, b->runs)
            if (ours->row->started_unix_us && is_same_run(ours->row, theirs->row))
                return true;
    return false;
}

static enum comparison_basis find_basis(const struct saved_comparison *saved,
                                        const struct run_group *a, const struct run_group *b)
{
    if (share_a_run(a, b)) {
        message_add_once(&saved->document->notes,
                         "%s and %s hold the very same run, so there is no interval", a->name,
                         b->name);
        return BASIS_SINGLE_RUN;
    }
    const struct saved_run *first = a->runs.items;
    if (are_paired_by_file(a, b))
        return a->runs.count > 1
                   ? BASIS_PAIRED_RUNS
                   : stored_basis(&saved->files[first->file], first->row, b->runs.items[0].row);
    return is_from_one_file(a) || is_from_one_file(b) ? BASIS_WITHIN_ONE_RUN : BASIS_RUNS;
}

/* Among the runs that are pooled as repeats. */
static bool note_mixed_jobs(const struct saved_comparison *saved, const struct run_group *group)
{
    const char *const *paths = saved->request->targets.items;
    const struct saved_run *first = group->runs.items;
    bool mixed = false;
    for (const struct saved_run *run = first + 1; run < first + group->runs.count; run++)
        mixed |= note_differences(&saved->document->notes, first->row, paths[first->file], run->row,
                                  paths[run->file]);
    return mixed;
}

static bool is_matched(const run_group_list *groups, const struct run_group *group)
{
    bool is_baseline = text_equal(group->name, groups->items[0].name);
    FOR_EACH (const struct run_group, other, *groups)
        if (other != group && run_groups_match(other, group) &&
            (is_baseline || text_equal(other->name, groups->items[0].name)))
            return true;
    return false;
}

static void note_unmatched(const struct saved_comparison *saved)
{
    struct buffer list = {0};
    FOR_EACH (const struct run_group, group, saved->groups) {
        if (list.length > 400) {
            buffer_add(&list, ", ...");
            break;
        }
        if (!is_matched(&saved->groups, group))
            buffer_format(&list, "%s%s of %s", list.length ? ", " : "",
                          result_key_title(group->key).text, row_of(saved, group)->id);
    }
    if (list.length > 0)
        message_add(&saved->document->notes, "not compared, since they have no counterpart: %s",
                    list.data);
    buffer_free(&list);
}

static struct traits traits_of_run(const struct saved_comparison *saved,
                                   const struct saved_run *run)
{
    const struct host_facts *own = &run->row->host;
    return traits_of(&run->row->target,
                     *own->system ? own->system : saved->files[run->file].host.system);
}

static struct traits traits_of_group(const struct saved_comparison *saved,
                                     const struct run_group *group)
{
    struct traits common = traits_of_run(saved, group->runs.items);
    for (size_t i = 1; i < group->runs.count; i++) {
        struct traits more = traits_of_run(saved, &group->runs.items[i]);
        traits_keep_common(&common, &more);
    }
    return common;
}

static void add_pairs(struct saved_comparison *saved, const struct run_group *baseline)
{
    const struct result *ours = row_of(saved, baseline);
    bool mixed = note_mixed_jobs(saved, baseline);
    struct traits our_traits = traits_of_group(saved, baseline);
    FOR_EACH (const struct run_group, group, saved->groups) {
        if (group == baseline || !run_groups_match(group, baseline))
            continue;
        const struct result *theirs = row_of(saved, group);
        struct pair *pair =
            pair_add(&saved->pairs, ours, theirs, find_basis(saved, baseline, group));
        comparison_set_key(&pair->comparison, group->key);
        pair->jobs_differ = note_differences(&saved->document->notes, baseline->runs.items[0].row,
                                             ours->id, group->runs.items[0].row, theirs->id);
        pair->jobs_differ |= note_mixed_jobs(saved, group) || mixed;
        struct traits their_traits = traits_of_group(saved, group);
        comparison_add_differences(&pair->comparison, &our_traits, &their_traits);
    }
}

static void match_groups(struct saved_comparison *saved)
{
    FOR_EACH (const struct run_group, group, saved->groups)
        run_group_pool(group, LIST_ADD(saved->document->results));
    FOR_EACH (const struct run_group, group, saved->groups)
        if (text_equal(group->name, saved->groups.items[0].name))
            add_pairs(saved, group);
    note_unmatched(saved);
}

static bool can_fail(const struct document *document, const char *id)
{
    FOR_EACH (const struct comparison, comparison, comparisons_of(document))
        if (comparison->basis != BASIS_SINGLE_RUN && !isnan(comparison->ratio) &&
            text_equal(comparison->id, id))
            return true;
    return false;
}

static bool has_scope(const run_group_list *groups, const char *name, const char *scope)
{
    FOR_EACH (const struct run_group, group, *groups)
        if (text_equal(group->name, name) && text_equal(group->scope, scope))
            return true;
    return false;
}

/* A profile that probes gives each disk the shape that suits it, so the shapes may differ. */
static bool was_probed(const struct result *row)
{
    return row->history.count > row->steady.rounds;
}

/* A lighter load, or one that a cache can serve, would hide a slower disk. */
static bool check_same_work(const struct run_group *first, const struct run_group *group,
                            struct error *error)
{
    const struct result *ours = first->runs.items[0].row;
    struct result_title title = result_key_title(group->key);
    FOR_EACH (const struct saved_run, run, group->runs) {
        if (ours->job.load.rate != run->row->job.load.rate)
            return FAIL_UNDECIDED(error, ERROR_USAGE,
                                  "--fail-if-slower cannot pass %s: its %s was not paced like that "
                                  "of %s, so neither throughput nor latency shows which is slower",
                                  group->name, title.text, first->name);
        struct job_difference found = job_difference(ours, run->row);
        if (*found.of_work && !(was_probed(ours) && was_probed(run->row)))
            return FAIL_UNDECIDED(error, ERROR_USAGE,
                                  "--fail-if-slower cannot tell which is slower from different "
                                  "jobs: in %s, %s and %s have %s; measure both with one command",
                                  title.text, first->name, group->name, found.of_work);
    }
    return true;
}

static const struct run_group *counterpart(const run_group_list *groups, const char *name,
                                           const struct run_group *baseline)
{
    FOR_EACH (const struct run_group, group, *groups)
        if (text_equal(group->name, name) && run_groups_match(group, baseline))
            return group;
    return NULL;
}

/* Whether the side of that name could have been found slower in this test of the baseline's. */
static bool check_test(const run_group_list *groups, const char *name,
                       const struct run_group *baseline, struct error *error)
{
    const struct run_group *group = counterpart(groups, name, baseline);
    if (group)
        return check_same_work(baseline, baseline, error) &&
               check_same_work(baseline, group, error);
    if (!has_scope(groups, name, baseline->scope))
        return FAIL_UNDECIDED(error, ERROR_USAGE,
                              "--fail-if-slower cannot pass %s: it lacks %s of %s", name,
                              baseline->scope, baseline->name);
    return FAIL_UNDECIDED(error, ERROR_USAGE,
                          "--fail-if-slower cannot pass %s: it lacks %s of %s%s%s; to check fewer "
                          "tests, name them, as in compare -RR",
                          name, result_key_title(baseline->key).text, baseline->name,
                          *baseline->scope ? "/" : "", baseline->scope);
}

/* For a group that is not the baseline's. */
static bool check_group(const struct saved_comparison *saved, const struct run_group *group,
                        struct error *error)
{
    const char *id = row_of(saved, group)->id;
    if (!can_fail(saved->document, id))
        return FAIL_UNDECIDED(error, ERROR_USAGE,
                              "--fail-if-slower could never fail for %s: no test of it has an "
                              "interval; save both with --repeat, or give several runs of each",
                              id);
    /* The rest is about its side, and is checked once. */
    for (const struct run_group *earlier = saved->groups.items; earlier < group; earlier++)
        if (text_equal(earlier->name, group->name))
            return true;
    FOR_EACH (const struct run_group, baseline, saved->groups)
        if (text_equal(baseline->name, saved->groups.items[0].name) &&
            !check_test(&saved->groups, group->name, baseline, error))
            return false;
    return true;
}

/* A regression check that passes must have been able to fail, for every ID. */
static bool check_gate(const struct saved_comparison *saved, struct error *error)
{
    if (!comparisons_none_slower(saved->document, error))
        return false;
    for (size_t i = 0; i < saved->request->targets.count; i++)
        if (!saved->files[i].complete)
            return FAIL(error, ERROR_USAGE,
                        "--fail-if-slower cannot pass %s: it is incomplete, and what it lacks "
                        "could never fail",
                        saved->request->targets.items[i]);
    FOR_EACH (const struct run_group, group, saved->groups)
        if (!text_equal(group->name, saved->groups.items[0].name) &&
            !check_group(saved, group, error))
            return false;
    return comparisons_leave_no_doubt(saved->document, error);
}

static bool check_something_matched(const struct saved_comparison *saved, struct error *error)
{
    if (comparisons_of(saved->document).count > 0)
        return true;
    FOR_EACH (const struct run_group, group, saved->groups)
        if (!text_equal(group->name, saved->groups.items[0].name))
            return FAIL(
                error, ERROR_USAGE,
                "nothing to compare: no other ID has a test in common with the baseline, %s",
                saved->groups.items[0].name);
    return FAIL(error, ERROR_USAGE,
                "nothing to compare: complete results of two or more IDs are needed; "
                "give more files, or name them with -I");
}

/* By its name, or by a file that holds that side alone. */
static const char *side_called(const struct saved_comparison *saved, const char *wanted)
{
    const char *in_file = NULL;
    bool alone = true;
    FOR_EACH (const struct run_group, group, saved->groups) {
        if (text_equal(group->name, wanted))
            return group->name;
        FOR_EACH (const struct saved_run, run, group->runs)
            if (text_equal(saved->request->targets.items[run->file], wanted)) {
                alone &= !in_file || text_equal(in_file, group->name);
                in_file = group->name;
            }
    }
    return alone ? in_file : NULL;
}

static bool refuse_baseline(const run_group_list *groups, const char *wanted, struct error *error)
{
    struct string_map seen = {0};
    error_set(error, ERROR_USAGE, 0, "--baseline: '%s' is not one of the sides", wanted);
    FOR_EACH (const struct run_group, group, *groups)
        if ((*string_map_at(&seen, "%s", group->name))++ == 0)
            error_append(error, "%s %s", seen.count > 1 ? "," : ":", group->name);
    string_map_free(&seen);
    return false;
}

static bool put_baseline_first(struct saved_comparison *saved, struct error *error)
{
    const char *wanted = compare_options_of(saved->request)->baseline;
    if (!wanted)
        return true;
    const char *name = side_called(saved, wanted);
    if (!name)
        return refuse_baseline(&saved->groups, wanted, error);
    run_group_list ordered = {0};
    for (int others = 0; others < 2; others++)
        FOR_EACH (const struct run_group, group, saved->groups)
            if (text_equal(group->name, name) != others)
                *LIST_ADD(ordered) = *group;
    free(saved->groups.items);
    saved->groups = ordered;
    return true;
}

bool compare_saved(const struct request *request, const struct document *files,
                   struct document *document, struct error *error)
{
    struct saved_comparison saved = {.request = request, .files = files, .document = document};
    bool ok = run_groups_gather(&saved.groups, request, files, &document->notes, error) &&
              put_baseline_first(&saved, error);
    if (ok) {
        match_groups(&saved);
        pairs_judge(&saved.pairs, compare_options_of(request)->margin_pct, document);
        ok = check_something_matched(&saved, error) &&
             (!compare_options_of(request)->fail_if_slower || check_gate(&saved, error));
    }
    run_groups_free(&saved.groups);
    return ok;
}
