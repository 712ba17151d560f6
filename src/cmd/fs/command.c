/* rawio fs: the twelve tests in each directory in turn. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/arith.h"
#include "cmd/command.h"
#include "cmd/fs/judge/raw_share.h"
#include "cmd/fs/sequence.h"
#include "cmd/fs/show/fs_view.h"
#include "import/saved_results.h"
#include "session/session.h"

enum per_char { PER_CHAR_STDIO, PER_CHAR_SYSCALL };

struct fs_options {
    const char *raw_result;
    const char *files; /* as Bonnie++'s -n, but counted in files: NUM[:MAX[:MIN[:DIRS]]] */
    enum per_char per_char;
};

static const struct fs_options *fs_options_of(const struct request *request)
{
    return request->options;
}

struct directory_run {
    struct fs_target target;
    struct fs_plan plan;
    struct fs_baseline baseline;
};

typedef LIST(struct directory_run) directory_list;

static bool take_chunk(const struct request *request, struct fs_plan *plan, struct error *error)
{
    if (request->spec.records.max == 0)
        return true;
    const struct record_sizes *range = &request->spec.records;
    if (range->min != range->max)
        return FAIL(error, ERROR_USAGE, "-c: the file-system tests take one size, not a range");
    if (!fs_check_chunk(range->max, MOST_RECORD, error)) {
        error_prefix(error, "-c: ");
        return false;
    }
    plan->load.chunk_bytes = (uint32_t)range->max;
    return true;
}

/* All but the file's size, which may depend on the directory. */
static bool plan_from_request(const struct request *request, struct fs_plan *plan,
                              struct error *error)
{
    bool stdio = fs_options_of(request)->per_char == PER_CHAR_STDIO;
    *plan = fs_plan_default(FS_AS_RAWIO);
    plan->seed = request->seed;
    plan->least_ns = request->spec.load.time_ns ? request->spec.load.time_ns : FS_TIMEABLE_NS;
    plan->load.per_char = stdio ? FS_PER_CHAR_STDIO : FS_PER_CHAR_SYSCALL;
    plan->load.per_char_bytes = stdio ? UINT64_MAX : FS_SYSCALL_BYTES;
    if (request->spec.load.workers > 0)
        plan->workers = (uint32_t)request->spec.load.workers;
    if (request->spec.load.count > 0)
        plan->load.seeks = request->spec.load.count;
    if (request->stall_ns > 0)
        plan->stall_ns = plan->flush_stall_ns = request->stall_ns;
    if (request->read_only)
        return FAIL(error, ERROR_USAGE, "the file-system tests write, which --read-only forbids");
    if (fs_options_of(request)->files &&
        !fs_plan_parse_files(plan, fs_options_of(request)->files, 1, error)) {
        error_prefix(error, "--files: ");
        return false;
    }
    return take_chunk(request, plan, error);
}

static bool choose_size(struct extent size, struct directory_run *directory, struct error *error)
{
    struct volume_room room;
    directory->plan.load.file_bytes = size.bytes ? size.bytes : GIB;
    if (size.percent <= 0)
        return true;
    if (!fs_target_room(&directory->target, &room, error))
        return false;
    if (room.bytes == UINT64_MAX)
        return FAIL(error, ERROR_USAGE, "%s does not tell its free space; give -s in bytes",
                    directory->target.path);
    directory->plan.load.file_bytes =
        max_u64(1, (uint64_t)((double)room.bytes * size.percent / 100));
    return true;
}

/* Every directory is checked before the first is written to. */
static bool prepare(const struct request *request, const struct document *raw,
                    directory_list *directories, struct document *document, struct error *error)
{
    struct directory_run next = {0};
    for (size_t i = 0; i < request->targets.count; i++) {
        if (!plan_from_request(request, &next.plan, error) ||
            !fs_target_open(&next.target, request->targets.items[i], error))
            return false;
        struct directory_run *directory = LIST_ADD(*directories);
        *directory = next;
        session_target_id(request, i, directory->target.id);
        if (!choose_size(request->spec.size, directory, error) ||
            !fs_plan_settle(&directory->plan, error))
            return false;
        if (raw && !fs_baseline_find(&directory->baseline, raw, &directory->target.facts,
                                     directory->target.id, error)) {
            error_prefix(error, "--raw %s: ", fs_options_of(request)->raw_result);
            return false;
        }
        if (!fs_target_check(&directory->target, &directory->plan, error))
            return false;
        fs_baseline_note(&directory->baseline, &directory->target.facts, &document->notes);
    }
    return true;
}

static void describe(const struct directory_run *directory, uint64_t repeats, message_list *plan)
{
    const struct fs_detail *load = &directory->plan.load;
    const char *path = directory->target.path;
    message_add(plan,
                "%s: write, rewrite and read %s with no name, in chunks of %s, and make %" PRIu64
                " seeks in it",
                path, size_label(load->file_bytes).text, size_label(load->chunk_bytes).text,
                load->seeks);
    if (load->files > 0)
        message_add(plan,
                    "%s: create, stat and delete %" PRIu64
                    " file%s of up to %s in a new directory, in order and then at random",
                    path, load->files, load->files == 1 ? "" : "s",
                    size_label(load->file_max_bytes).text);
    if (repeats > 1)
        message_add(plan, "%s: do all that %" PRIu64 " times", path, repeats);
}

static void pool(struct result totals[TEST_COUNT], const struct document *run)
{
    FOR_EACH (const struct result, result, run->results) {
        struct result *total = &totals[result->test];
        uint32_t passes = total->fs.passes + result->fs.passes;
        result_add_run(total, result);
        total->fs.passes = passes;
    }
}

static bool test_directory(const struct request *request, const struct directory_run *directory,
                           struct fs_hooks *hooks, struct document *document, struct error *error)
{
    struct result *totals = memory_zeroed(TEST_COUNT, sizeof *totals);
    uint64_t repeats = max_u64(1, request->repeat);
    bool ok = true;
    for (uint64_t i = 0; ok && i < repeats; i++) {
        struct document run = {0};
        struct fs_plan plan = directory->plan;
        plan.seed += i;
        ok = fs_sequence_run(&plan, &directory->target, hooks, &run, error);
        hooks->start_at_unix_us = 0;
        pool(totals, &run);
        document_free(&run);
    }
    for (struct result *total = totals; total < totals + TEST_COUNT; total++) {
        if (total->fs.passes == 0)
            continue;
        total->complete &= total->samples.count == repeats;
        total->rank = request->rank;
        total->host = document->host;
        fs_baseline_apply(&directory->baseline, total);
        document_take_result(document, total);
    }
    free(totals);
    if (!ok && document->results.count > 0)
        error->class = ERROR_FAILED;
    return ok;
}

/* `raw` holds the results that --raw named, or is NULL. */
static bool test_directories(const struct request *request, const struct document *raw,
                             const struct observer *observer, struct document *document,
                             struct error *error)
{
    directory_list directories = {0};
    struct fs_hooks hooks = {.observer = observer,
                             .start_at_unix_us = request->rank.start_at_unix_us};
    bool ok = prepare(request, raw, &directories, document, error);
    FOR_EACH (struct directory_run, directory, directories) {
        if (ok && request->dry_run)
            describe(directory, request->repeat, &document->plan);
        else if (ok)
            ok = test_directory(request, directory, &hooks, document, error);
        fs_target_close(&directory->target);
    }
    free(directories.items);
    return ok;
}

static bool command_fs(const struct request *request, const struct observer *observer,
                       struct document *document, struct error *error)
{
    struct document raw = {0};
    if (fs_options_of(request)->raw_result &&
        !load_document(fs_options_of(request)->raw_result, &raw, error))
        return false;
    bool ok = test_directories(request, fs_options_of(request)->raw_result ? &raw : NULL, observer,
                               document, error);
    document_free(&raw);
    return ok;
}

static void name_files(struct request *request)
{
    file_uses_add(&request->files, FILE_INPUT, "--raw", fs_options_of(request)->raw_result);
}

static const char *const per_char_ways[] = {"stdio", "syscall", NULL};

/* clang-format off */
#define AT(name) MEMBER(struct fs_options, name)
static const struct option options[] = {
    {"--files", .kind = VALUE_TEXT, "small files: NUM[:MAX[:MIN[:DIRS]]]", AT(files), .most = 128,
     .placeholder = "SPEC", .group = GROUP_COMMAND},
    {"--per-char", .kind = VALUE_CHOICE, "per-character tests by stdio or syscall", AT(per_char),
     .choices = per_char_ways, .placeholder = "WAY", .group = GROUP_COMMAND},
    {"--raw", .kind = VALUE_FILE, "a saved raw result to set the figures beside", AT(raw_result),
     .most = PATH_LIMIT - 1, .group = GROUP_COMMAND},
    {0},
};
/* clang-format on */

static const struct option_use uses[] = {
    {"--workers", "worker processes, which share the work (1)"},
    {"--record", "bytes in each chunk of the big file (8k)"},
    {"--count", "how many seeks (8192)"},
    {"--time", "repeat each test until it has run this long (500ms)"},
    {"--size", "the size of the big file (1g)"},
    {.name = "--seed"},
    {.name = "--repeat"},
    {.name = "--stall"},
    {.name = "--read-only"},
    {.name = "--dry-run"},
    {.name = "--start-at"},
    {.name = "--meet"},
    {.name = "--id"},
    {0},
};

const struct command fs_command = {
    .name = "fs",
    .operands = "DIR...",
    .summary = "the Bonnie and Bonnie++ file-system tests",
    .examples = "  rawio fs -s 4g /mnt/data\n",
    .run = command_fs,
    .views = {&fs_view},
    .operand_kind = OPERAND_DIRECTORY,
    .uses = uses,
    .options = options,
    .options_size = sizeof(struct fs_options),
    .heading = "File systems",
    .after_parsing = name_files,
};
