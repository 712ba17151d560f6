#include "cmd/compare/judge/run_group.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/peers.h"
#include "cmd/compare/comparison.h"
#include "cmd/compare/judge/named_disks.h"
#include "cmd/compare/options.h"

struct grouping {
    const struct request *request;
    const struct document *files;
    run_group_list *groups;
    message_list *notes;
    named_disk_list disks;
    bool by_file;     /* each file is a side; otherwise each disk is */
    bool several_ids; /* of one load in one file, so the file's name is not enough */
    bool nameless;    /* loads are matched by their tests alone */
    bool by_point;    /* a file holds a sweep, whose points are compared one by one */
};

/* A sum, which comes before its ranks, stands for them: they are not compared with it. */
static bool is_in_a_sum(const struct document *file, const struct result *row)
{
    if (row->rank.count == 0 || row->rank.summed)
        return false;
    for (const struct result *sum = file->results.items; sum < row; sum++)
        if ((size_t)(row - sum) <= sum->rank.summed)
            return true;
    return false;
}

/* Whether each load stays on one disk in these files. With --on, loads have different ones. */
static bool keeps_disks(const struct grouping *grouping, size_t first, size_t count)
{
    struct load_on_disk {
        const char *load, *disk;
    };
    LIST(struct load_on_disk) seen = {0};
    bool keeps = true;
    for (size_t i = first; keeps && i < first + count; i++)
        FOR_EACH (const struct result, row, grouping->files[i].results) {
            if (!keeps || is_in_a_sum(&grouping->files[i], row))
                continue;
            const char *disk = disks_name_of(&grouping->disks, i, row);
            size_t at = 0;
            while (at < seen.count && !text_equal(seen.items[at].load, row->load))
                at++;
            if (at == seen.count)
                *LIST_ADD(seen) = (struct load_on_disk){row->load, disk};
            keeps = text_equal(seen.items[at].disk, disk);
        }
    free(seen.items);
    return keeps;
}

static bool holds_sweep(const struct document *file)
{
    FOR_EACH (const struct result, row, file->results)
        for (const struct result *earlier = file->results.items; earlier < row; earlier++)
            if (earlier->test == row->test && load_order(&earlier->job, &row->job) != 0 &&
                !test_is_fs(row->test) && text_equal(earlier->id, row->id) &&
                result_keys_equal(result_key(earlier), result_key(row)))
                return true;
    return false;
}

/* A plain run's load has no name and fio's jobs all do, so names count only where they must. */
static bool can_match_without_names(const struct document *files, size_t count)
{
    bool has_unnamed = false;
    for (const struct document *file = files; file < files + count; file++) {
        const char *names[TEST_COUNT] = {0};
        FOR_EACH (const struct result, row, file->results) {
            if (names[row->test] && !text_equal(names[row->test], row->load))
                return false;
            names[row->test] = row->load;
            has_unnamed |= !row->load[0];
        }
    }
    return has_unnamed;
}

static void stem_of(const char *path, char stem[ID_LIMIT])
{
    text_copy(stem, ID_LIMIT, text_base_name(path));
    char *dot = strrchr(stem, '.');
    if (dot && dot > stem)
        *dot = '\0';
}

/* "before" for before.json; with its number among the files if another has that name. */
static void name_after_file(const string_list *paths, size_t file, char name[ID_LIMIT])
{
    stem_of(paths->items[file], name);
    for (size_t i = 0; i < paths->count; i++) {
        char other[ID_LIMIT];
        stem_of(paths->items[i], other);
        if (i != file && text_equal(name, other)) {
            text_format(name, ID_LIMIT, "%.100s#%zu", other, file + 1);
            return;
        }
    }
}

static struct run_group group_for(const struct grouping *grouping, size_t file,
                                  const struct result *row)
{
    const struct request *request = grouping->request;
    struct run_group group = {.key = grouping->by_point ? result_point_key(row) : result_key(row)};
    if (grouping->nameless)
        group.key.load[0] = '\0';
    const char *disk = disks_name_of(&grouping->disks, file, row);
    if (file < request->ids.count)
        TEXT_COPY(group.name, request->ids.items[file]);
    else if (grouping->by_file)
        name_after_file(&request->targets, file, group.name);
    else
        TEXT_COPY(group.name, disk);
    TEXT_COPY(group.scope, grouping->by_file && grouping->several_ids ? disk : "");
    return group;
}

bool run_groups_match(const struct run_group *a, const struct run_group *b)
{
    return result_keys_equal(a->key, b->key) && text_equal(a->scope, b->scope);
}

static struct run_group *find_or_add(run_group_list *groups, const struct run_group *wanted)
{
    FOR_EACH (struct run_group, group, *groups)
        if (group->key.test == wanted->key.test && text_equal(group->name, wanted->name) &&
            run_groups_match(group, wanted))
            return group;
    struct run_group *added = LIST_ADD(*groups);
    *added = *wanted;
    return added;
}

static bool is_same_figure(double a, double b)
{
    return a == b || (isnan(a) && isnan(b));
}

bool is_same_run(const struct result *a, const struct result *b)
{
    return a->started_unix_us == b->started_unix_us && a->ios == b->ios &&
           is_same_figure(a->kib_per_s, b->kib_per_s) && is_same_figure(a->iops, b->iops) &&
           is_same_figure(a->total_pct, b->total_pct) && text_equal(a->id, b->id);
}

/* Only an independent run may join a group: anything else would narrow its interval falsely. */
static bool join(const struct grouping *grouping, struct run_group *group, struct saved_run run,
                 struct error *error)
{
    const char *const *paths = grouping->request->targets.items;
    FOR_EACH (const struct saved_run, earlier, group->runs) {
        /* Two lines of one pasted table may well show the same rounded figures. */
        bool may_be_copy = earlier->file != run.file || run.row->started_unix_us;
        if (may_be_copy && is_same_run(earlier->row, run.row)) {
            message_add_once(grouping->notes, "%s repeats a run of %s from %s; it counts once",
                             paths[run.file], group->name, paths[earlier->file]);
            return true;
        }
        if (earlier->row->rank.count && run.row->rank.count &&
            earlier->row->rank.index != run.row->rank.index)
            return FAIL(error, ERROR_USAGE,
                        "%s and %s hold different hosts' shares of a run on %s, which are not "
                        "repeats; add them up first with rawio report --sum",
                        paths[earlier->file], paths[run.file], group->name);
    }
    *LIST_ADD(group->runs) = run;
    return true;
}

static bool is_wanted(const struct request *request, const struct result *row)
{
    FOR_EACH (const struct load_spec, spec, request->loads)
        if (spec->load.test == row->test &&
            (row->test != TEST_MX || mix_equal(spec->load.mix, row->job.load.mix)))
            return true;
    return request->default_tests;
}

static bool gather_file(const struct grouping *grouping, size_t index, struct error *error)
{
    const struct document *file = &grouping->files[index];
    const char *path = grouping->request->targets.items[index];
    FOR_EACH (const struct message, problem, file->errors)
        message_add_once(grouping->notes, "%s: %s", path, problem->message);
    /* A saved comparison's notes are found afresh; others name rows that could not be read. */
    if (comparisons_of(file).count == 0)
        FOR_EACH (const struct message, note, file->notes)
            message_add_once(grouping->notes, "%s%s%s", note->stored ? path : "",
                             note->stored ? ": " : "", note->message);
    FOR_EACH (const struct result, row, file->results) {
        if (!is_wanted(grouping->request, row) || is_in_a_sum(file, row))
            continue;
        if (!row->complete && row->samples.count == 0) {
            message_add_once(grouping->notes, "%s: %s of %s is incomplete and is left out", path,
                             result_key_title(result_key(row)).text, row->id);
            continue;
        }
        struct run_group wanted = group_for(grouping, index, row);
        struct run_group *group = find_or_add(grouping->groups, &wanted);
        if (!join(grouping, group, (struct saved_run){row, index}, error))
            return false;
    }
    return true;
}

static bool has_several_ids(const struct document *file)
{
    FOR_EACH (const struct result, row, file->results)
        if (!is_in_a_sum(file, row) && !text_equal(row->id, file->results.items[0].id))
            return true;
    return false;
}

/*
 * Whether files of several IDs could be before and after, as well as repeats. Disks that seem to
 * have nothing in common may have been renamed, which is doubt enough for --fail-if-slower.
 */
static bool could_be_sides(const struct grouping *grouping)
{
    const struct request *request = grouping->request;
    bool several = false,
         recurs = compare_options_of(request)->fail_if_slower && request->targets.count > 1;
    for (size_t i = 0; i < request->targets.count; i++)
        several |= has_several_ids(&grouping->files[i]);
    named_disk_list paired = disks_named(grouping->files, request->targets.count, false);
    FOR_EACH (const struct named_disk, disk, paired)
        recurs |= disk->earlier != NULL;
    free(paired.items);
    return several && recurs;
}

static bool choose_sides(struct grouping *grouping, struct error *error)
{
    const struct request *request = grouping->request;
    size_t count = request->targets.count;
    bool named = request->ids.count > 0, one_disk = keeps_disks(grouping, 0, count);
    if (compare_options_of(request)->by == BY_ID)
        return !named || FAIL(error, ERROR_USAGE, "-I names files, so it cannot go with --by id");
    grouping->by_file =
        compare_options_of(request)->by == BY_FILE || one_disk || (named && grouping->several_ids);
    if (one_disk && count > 2 && !named && compare_options_of(request)->by != BY_FILE)
        message_add_once(grouping->notes,
                         "all results are of one target, so each file stands alone; to group them, "
                         "name every file with -I, as in -I old -I old -I new -I new");
    return grouping->by_file || named || !could_be_sides(grouping) ||
           FAIL(error, ERROR_USAGE,
                "these files hold several IDs, and can be compared in two ways: --by file holds "
                "each disk against itself in %s, and --by id holds the disks against each other, "
                "with the files as repeats",
                request->targets.items[0]);
}

bool run_groups_gather(run_group_list *groups, const struct request *request,
                       const struct document *files, message_list *notes, struct error *error)
{
    size_t count = request->targets.count;
    for (size_t i = 0; i < count; i++)
        if (files[i].results.count == 0)
            return FAIL(error, ERROR_USAGE, "%s holds no measurement to compare",
                        request->targets.items[i]);
    struct grouping grouping = {request,
                                files,
                                groups,
                                notes,
                                .disks = disks_named(files, count, true),
                                .nameless = can_match_without_names(files, count)};
    for (size_t i = 0; i < count; i++) {
        grouping.several_ids |= !keeps_disks(&grouping, i, 1);
        grouping.by_point |= holds_sweep(&files[i]);
    }
    bool ok = choose_sides(&grouping, error);
    if (grouping.by_file && grouping.several_ids) {
        free(grouping.disks.items);
        grouping.disks = disks_named(files, count, false);
    }
    if (ok)
        disks_note_changes(&grouping.disks, request->targets.items, notes);
    for (size_t i = 0; ok && i < count; i++)
        ok = gather_file(&grouping, i, error);
    free(grouping.disks.items);
    return ok;
}

void run_groups_free(run_group_list *groups)
{
    FOR_EACH (struct run_group, group, *groups)
        free(group->runs.items);
    free(groups->items);
}

/* Pasted rows lack the work and the time that pooling needs, so their figures are averaged. */
static void average(const struct run_group *group, struct result *row)
{
    const struct result *first = group->runs.items[0].row;
    double share = 1 / (double)group->runs.count;
    *row = (struct result){
        .test = first->test, .total = first->total, .complete = true, .fs = first->fs};
    TEXT_COPY(row->load, first->load);
    row->seconds = row->achieved_depth = NAN;
    row->workers = first->workers;
    row->job = first->job;
    FOR_EACH (const struct saved_run, run, group->runs) {
        row->kib_per_s += run->row->kib_per_s * share;
        row->iops += run->row->iops * share;
        row->user_pct += run->row->user_pct * share;
        row->sys_pct += run->row->sys_pct * share;
        row->total_pct += run->row->total_pct * share;
        row->ios += run->row->ios;
        row->fs.too_fast |= run->row->fs.too_fast;
        if (run->row->latency_ns.max > row->latency_ns.max)
            row->latency_ns.max = run->row->latency_ns.max;
        warning_add_all(&row->warnings, &run->row->warnings);
    }
}

static void pool_runs(const struct run_group *group, struct result *row)
{
    bool timed = true;
    FOR_EACH (const struct saved_run, run, group->runs)
        timed &= run->row->seconds > 0;
    if (timed) {
        FOR_EACH (const struct saved_run, run, group->runs)
            result_add_run(row, run->row);
    } else {
        average(group, row);
    }
    row->samples.count = 0;
    FOR_EACH (const struct saved_run, run, group->runs)
        *LIST_ADD(row->samples) = result_sample(run->row);
    /* These were judgements on the first run alone. */
    row->cliff = (struct cliff){0};
    row->steady = (struct steady){0};
    row->alone = (struct alone_figures){0};
    row->promises.count = 0;
    row->fs.raw_share_pct = 0;
    /* One run can accuse a member, or miss one, by chance. */
    if (timed && row->complete && row->members.count > 0) {
        warning_remove(&row->warnings, "slow-member");
        judge_members(row);
    }
}

void run_group_pool(const struct run_group *group, struct result *row)
{
    if (group->runs.count == 1)
        schema_copy(&result_schema, row, group->runs.items[0].row);
    else
        pool_runs(group, row);
    TEXT_FORMAT(row->id, "%s%s%s", group->name, *group->scope ? "/" : "", group->scope);
    TEXT_COPY(row->load, group->key.load);
    if (test_is_fs(row->test))
        row->fs.run = 1;
}
