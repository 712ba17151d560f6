/* accept and verify. */
#include "cmd/command.h"
#include "cmd/accept/accept.h"
#include "cmd/accept/accept_state.h"
#include "cmd/accept/judge/fail_on.h"
#include "cmd/accept/options.h"
#include "cmd/accept/show/accept_tables.h"
#include "cmd/accept/show/history_view.h"

#define LEAST_TEMPERATURE_C 10

static bool check_options(const struct request *request, struct error *error)
{
    double most_c = accept_options_of(request)->max_temperature_c;
    if (most_c > 0 && most_c < LEAST_TEMPERATURE_C)
        return FAIL(error, ERROR_USAGE, "--max-temperature: %g is too small; the least is %d",
                    most_c, LEAST_TEMPERATURE_C);
    if (accept_options_of(request)->keep_data && !accept_can_keep_data(request))
        return FAIL(error, ERROR_USAGE, "--keep-data cannot go with %s",
                    request->overwrite
                        ? "a plain --overwrite; give up disks with --overwrite=SERIAL"
                        : "--guard samples, which may overwrite data unseen");
    if (accept_options_of(request)->quick && request->read_only)
        return FAIL(error, ERROR_USAGE, "--quick writes, so it cannot go with --read-only");
    if (request->spec.load.passes > 1 && (accept_options_of(request)->quick || request->read_only))
        return FAIL(error, ERROR_USAGE, "--passes counts full write passes, and %s makes none",
                    accept_options_of(request)->quick ? "--quick" : "--read-only");
    if (request->spec.load.passes > MOST_PASSES)
        return FAIL(error, ERROR_USAGE, "--passes is at most %d", MOST_PASSES);
    if (accept_options_of(request)->status &&
        (request->targets.count > 0 || accept_options_of(request)->restart))
        return FAIL(error, ERROR_USAGE,
                    "--status lists every unfinished run, and takes no target and no --restart");
    if (accept_options_of(request)->block_size && !accept_options_of(request)->bad_blocks)
        return FAIL(error, ERROR_USAGE, "--block-size is that of a list; add --bad-blocks FILE");
    if (request->spec.load.cached)
        return FAIL(error, ERROR_USAGE, "--cached would check the page cache and not the disk");
    int finish = accept_options_of(request)->finish
                     ? text_index(finish_names, accept_options_of(request)->finish)
                     : FINISH_KEEP;
    if (finish < 0)
        return FAIL(error, ERROR_USAGE, "--finish: '%s' is not one of keep, zero, trim",
                    accept_options_of(request)->finish);
    if (finish != FINISH_KEEP && (accept_options_of(request)->quick || request->read_only))
        return FAIL(error, ERROR_USAGE,
                    "--finish is for a disk that passes, which none can with %s",
                    accept_options_of(request)->quick ? "--quick" : "--read-only");
    return !accept_options_of(request)->fail_on ||
           fail_on_check(accept_options_of(request)->fail_on, accept_options_of(request)->quick,
                         error);
}

static bool command_accept(const struct request *request, const struct observer *observer,
                           struct document *document, struct error *error)
{
    if (!check_options(request, error))
        return false;
    if (accept_options_of(request)->status)
        return accept_status(request, document, error);
    enum accept_mode mode = request->read_only                  ? ACCEPT_READ_ONLY
                            : accept_options_of(request)->quick ? ACCEPT_QUICK
                                                                : ACCEPT_FULL;
    return accept_disks(request, mode, observer, document, error);
}

static bool command_verify(const struct request *request, const struct observer *observer,
                           struct document *document, struct error *error)
{
    return check_options(request, error) &&
           accept_disks(request, ACCEPT_VERIFY, observer, document, error);
}

/* No error, since people repeat a command line with one word changed. */
static void note_speed_tests(struct request *request)
{
    static const char *const of_speed_tests[] = {"-p", "-n", "-t", "--align", "--stream", NULL};
    request_note_unused(request, of_speed_tests, "one worker reads the whole range once");
}

static void name_files(struct request *request)
{
    const struct accept_options *options = accept_options_of(request);
    file_uses_add(&request->files, FILE_WORKED_ON, "--state", options->state_directory);
    file_uses_add(&request->files, FILE_OUTPUT, "--bad-blocks", options->bad_blocks);
}

static void after_accept(struct request *request)
{
    name_files(request);
    if (request->read_only)
        note_speed_tests(request);
}

static void after_verify(struct request *request)
{
    name_files(request);
    note_speed_tests(request);
}

static bool lists_runs(const struct request *request)
{
    return accept_options_of(request)->status;
}

/* clang-format off */
#define AT(name) MEMBER(struct accept_options, name)
static const struct option options[] = {
    {"--quick", .help = "write and check samples only", AT(quick), .group = GROUP_COMMAND},
    {"--keep-data", .help = "only read the disks that hold data", AT(keep_data),
     .group = GROUP_COMMAND},
    {"--note", .kind = VALUE_TEXT, "an order number or a seller, for the report", AT(note),
     .most = NOTE_LIMIT - 1, .placeholder = "TEXT", .group = GROUP_COMMAND},
    {"--state", .kind = VALUE_DIRECTORY, "where unfinished runs are kept", AT(state_directory),
     .most = PATH_LIMIT - 128, .group = GROUP_COMMAND},
    {"--restart", .help = "drop the unfinished run and begin again", AT(restart),
     .group = GROUP_COMMAND},
    {"--status", .help = "list unfinished runs", AT(status), .group = GROUP_COMMAND},
    {"--max-latency", .kind = VALUE_DURATION, "a slower I/O fails the disk", AT(max_latency_ns),
     .least = 1, .group = GROUP_COMMAND},
    {"--max-faults", .kind = VALUE_COUNT, "give up a disk at this many bad ranges", AT(max_faults),
     .least = 1, FAULTS_MOST / 2, .group = GROUP_COMMAND},
    {"--max-hours", .kind = VALUE_COUNT, "fail a disk that was powered on for longer",
     AT(max_hours), .least = 1, 1000000, .group = GROUP_COMMAND},
    {"--self-test", .kind = VALUE_CHOICE, "run the disk's short or long test, before and after",
     AT(self_test), .choices = self_test_kind_names, .placeholder = "KIND", .group = GROUP_COMMAND},
    {"--smart-device", .kind = VALUE_TEXT, "smartctl's -d, as sat or megaraid,3", AT(smart_device),
     .most = SMART_DEVICE_LIMIT - 1, .placeholder = "TYPE", .group = GROUP_COMMAND},
    {"--max-temperature", .kind = VALUE_DECIMAL, "pause while the disk is hotter",
     AT(max_temperature_c), .least = 1, 150, .placeholder = "C", .group = GROUP_COMMAND},
    {"--fail-on", .kind = VALUE_TEXT, "these warnings fail the disk; or 'any'", AT(fail_on),
     .most = FAIL_ON_LIMIT - 1, .placeholder = "CODES", .group = GROUP_COMMAND},
    {"--finish", .kind = VALUE_TEXT, "what to do with a good disk: keep, zero or trim", AT(finish),
     .most = 16, .choices = finish_names, .placeholder = "HOW", .group = GROUP_COMMAND},
    {"--bad-blocks", .kind = VALUE_FILE, "save a list for e2fsck -l or mke2fs -l", AT(bad_blocks),
     .most = PATH_LIMIT - 1, .group = GROUP_COMMAND},
    {"--block-size", .kind = VALUE_SIZE, "the block size of that list (4k)", AT(block_size),
     .least = KIB, 64 * KIB, .group = GROUP_COMMAND},
    {0},
};
/* clang-format on */

/* clang-format off */
#define SHARED_USES \
    {"--depth", "I/Os in flight while going over the disk (4)"}, \
    {"--record", "bytes in each I/O while going over the disk (512k)"}, \
    {"--size", "how much to test, as 100g or 50% (all)"}, \
    {"--stall", "give up on an I/O after this (5m)"}, \
    {.name = "--offset"}, \
    {"--engine", "the I/O engine: auto, sync, uring, aio or nvme"}, \
    {.name = "--max-rate"}, \
    {.name = "--dry-run"}, \
    {.name = "--id"}
/* clang-format on */

static const struct option_use accept_uses[] = {
    SHARED_USES,
    {"--workers", "worker processes in the speed tests (8)"},
    {"--count", "I/Os for each speed test, over all workers"},
    {"--passes", "write and check every sector N times (1)"},
    {"--time", "time for the random writes and for each speed test"},
    {"--min-rate", "fail a disk that is slower, as 125MB/s"},
    {"--read-only", "only read every sector, and keep the disk's data"},
    {.name = "--align"},
    {.name = "--stream"},
    {.name = "--seed"},
    {.name = "--overwrite"},
    {.name = "--guard"},
    {0},
};

static const struct option_use verify_uses[] = {
    SHARED_USES,
    {"--workers", "has no effect: one process reads each disk"},
    {.name = "--read-only"},
    {.name = "--note"},
    {.name = "--max-latency"},
    {.name = "--max-faults"},
    {.name = "--smart-device"},
    {.name = "--max-temperature"},
    {.name = "--bad-blocks"},
    {.name = "--block-size"},
    {0},
};

const struct command accept_command = {
    .name = "accept",
    .operands = "TARGET...",
    .summary = "is this disk fit for service?",
    .examples = "  rawio accept /dev/sdb /dev/sdc -o disks.html\n"
                "  rawio accept --read-only /dev/sdb\n",
    .run = command_accept,
    .views = {&accept_view, &history_view},
    .uses = accept_uses,
    .options = options,
    .options_size = sizeof(struct accept_options),
    .heading = "Accepting",
    .needs_no_operand = lists_runs,
    .after_parsing = after_accept,
};

const struct command verify_command = {
    .name = "verify",
    .operands = "TARGET...",
    .summary = "read back what an earlier accept left",
    .examples = "  rawio verify /dev/sdb\n",
    .run = command_verify,
    .views = {&verify_view},
    .uses = verify_uses,
    .options_size = sizeof(struct accept_options),
    .heading = "Accepting",
    .after_parsing = after_verify,
};
