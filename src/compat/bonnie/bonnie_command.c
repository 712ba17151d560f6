/* `rawio bonnie` and `rawio bonnie++`. They read request->foreign_argv and print for themselves. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/random.h"
#include "cmd/command.h"
#include "cmd/fs/sequence.h"
#include "compat/bonnie/arguments.h"
#include "compat/bonnie/results/reader.h"
#include "platform/host.h"
#include "process/barrier.h"
#include "process/interrupt.h"
#include "process/privileges.h"
#include "report/report.h"
#include "terminal/display.h"
#include "terminal/output.h"

#define SEED_BYTES 4096

struct invocation {
    struct bonnie_arguments arguments;
    struct host_facts host;
    struct fs_target target;
    struct barrier barrier;
    const struct observer *observer;
};

static bool wait_at_prompt(enum test test, struct error *error)
{
    char typed = 0;
    fprintf(stderr, "Press Enter for the %s test: ", test_title(test));
    while (typed != '\n' && interrupt_check(error)) {
        ssize_t got = read(STDIN_FILENO, &typed, 1);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return FAIL_ERRNO(error, ERROR_FAILED, errno, "cannot read the answer to the prompt");
    }
    return interrupt_check(error);
}

static bool before_test(enum test test, void *context, struct error *error)
{
    struct invocation *invocation = context;
    enum bonnie_wait wait = invocation->arguments.wait;
    if ((wait == WAIT_AT_BARRIER && !barrier_wait(&invocation->barrier, error)) ||
        (wait == WAIT_AT_PROMPT && !wait_at_prompt(test, error)))
        return false;
    if (!invocation->arguments.quiet)
        fprintf(stderr, "%s...", test_title(test));
    return true;
}

static void after_test(bool ok, void *context)
{
    const struct invocation *invocation = context;
    if (!invocation->arguments.quiet)
        fputs(ok ? "done\n" : "stopped\n", stderr);
}

static bool print_run(const struct bonnie_arguments *arguments, const struct bonnie_run *run,
                      struct error *error)
{
    struct buffer table = {0}, out = {0}, warnings = {0};
    if (arguments->html)
        bonnie_html_row(run, &out);
    else if (arguments->runs == 0)
        bonnie_table(run, arguments->quiet ? &table : &out);
    if (arguments->dialect != BONNIE)
        bonnie_csv(run, &out);
    report_warnings(run->document, &(struct report_style){0}, &warnings);
    display_write(STDERR_FILENO, &table);
    bool ok = output_text(&out, error);
    display_write(STDERR_FILENO, &warnings);
    buffer_free(&table);
    buffer_free(&warnings);
    return ok;
}

/* These formats cannot mark a run as incomplete, so one that fails prints no figures. */
static bool run_once(struct invocation *invocation, struct error *error)
{
    const struct fs_plan *plan = &invocation->arguments.plan;
    struct fs_hooks hooks = {.context = invocation, .before = before_test, .after = after_test};
    struct document document = {0};
    struct bonnie_run run = {
        .dialect = invocation->arguments.dialect,
        .label = invocation->target.id,
        .load = &plan->load,
        .workers = plan->workers,
        .seed = plan->seed,
        .document = &document,
    };
    bool ok = fs_sequence_run(plan, &invocation->target, &hooks, &document, error) &&
              print_run(&invocation->arguments, &run, error);
    document_free(&document);
    return ok;
}

static bool seed_from_file(const char *path, uint64_t *seed, struct error *error)
{
    unsigned char bytes[SEED_BYTES];
    FILE *file = fopen(path, "rb");
    size_t count = file ? fread(bytes, 1, sizeof bytes, file) : 0;
    int code = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (code != 0 || count == 0)
        return FAIL_ERRNO(error, ERROR_USAGE, code, "-Z: cannot read random numbers from %s%s",
                          path, code ? "" : ": it is empty");
    *seed = 0;
    for (size_t i = 0; i < count; i++)
        *seed = random_scramble(*seed + GOLDEN_GAMMA + bytes[i]);
    return true;
}

static bool choose_seed(struct bonnie_arguments *arguments, struct error *error)
{
    uint64_t *seed = &arguments->plan.seed;
    if (arguments->seed_given)
        return true;
    *seed = random_fresh();
    if (arguments->random_file && !seed_from_file(arguments->random_file, seed, error))
        return false;
    *seed &= INT32_MAX; /* all that Bonnie++'s -z takes */
    return true;
}

static bool become_user(const struct bonnie_arguments *arguments, struct error *error)
{
    if (!*arguments->user && !*arguments->group)
        return true;
    if (!privileges_drop(arguments->user, arguments->group, error))
        return false;
    if (!arguments->quiet)
        fprintf(stderr, "Using uid:%u, gid:%u.\n", (unsigned)getuid(), (unsigned)getgid());
    return true;
}

static void choose_label(struct invocation *invocation)
{
    const struct bonnie_arguments *arguments = &invocation->arguments;
    const char *label = arguments->label               ? arguments->label
                        : arguments->dialect == BONNIE ? ""
                                                       : invocation->host.name;
    bonnie_safe_label(label, invocation->target.id, sizeof invocation->target.id);
    if (!text_equal(label, invocation->target.id))
        observer_note(invocation->observer, "the label is now '%s', which CSV and HTML can hold",
                      invocation->target.id);
}

static bool run_all(struct invocation *invocation, struct error *error)
{
    const struct bonnie_arguments *arguments = &invocation->arguments;
    struct buffer header = {0};
    if (!become_user(arguments, error) ||
        !fs_target_check(&invocation->target, &arguments->plan, error) ||
        (arguments->wait == WAIT_AT_BARRIER && !barrier_open(&invocation->barrier, error)))
        return false;
    choose_label(invocation);
    if (arguments->runs > 1)
        bonnie_csv_header(arguments->dialect, &header);
    if (!output_text(&header, error))
        return false;
    for (uint64_t i = 0; i < max_u64(1, arguments->runs); i++)
        if (!run_once(invocation, error)) {
            error->class = i > 0 ? ERROR_FAILED : error->class;
            return false;
        }
    return true;
}

static bool run_as(enum bonnie_dialect dialect, const struct request *request,
                   const struct observer *observer, struct error *error)
{
    struct invocation invocation = {.observer = observer};
    struct bonnie_arguments *arguments = &invocation.arguments;
    host_describe(&invocation.host);
    if (!bonnie_parse(dialect, request->foreign_argc, request->foreign_argv,
                      invocation.host.memory_bytes, arguments, error))
        return false;
    if (arguments->help) {
        struct buffer usage = {0};
        buffer_add(&usage, bonnie_usage(dialect));
        return output_text(&usage, error);
    }
    if (arguments->barrier != 0)
        return become_user(arguments, error) &&
               (arguments->barrier < 0 ? barrier_remove(error)
                                       : barrier_make((unsigned)arguments->barrier, error));
    if (dialect != BONNIE && geteuid() == 0 && !*arguments->user)
        return FAIL(error, ERROR_USAGE, "root must say with -u whom to run as; -u root will do");
    if (arguments->size_had_k)
        observer_note(observer, "sizes are in MiB: like Bonnie++, this passes over the k");
    /* As in Bonnie++, the user need not be able to reach the directory, only to write in it. */
    if (!choose_seed(arguments, error) ||
        !fs_target_open(&invocation.target, arguments->directory, error))
        return false;
    bool ok = run_all(&invocation, error);
    fs_target_close(&invocation.target);
    return ok;
}

static bool command_bonnie(const struct request *request, const struct observer *observer,
                           struct document *document, struct error *error)
{
    (void)document;
    return run_as(BONNIE, request, observer, error);
}

static bool command_bonniepp(const struct request *request, const struct observer *observer,
                             struct document *document, struct error *error)
{
    const char *version = getenv("RAWIO_BONNIE");
    (void)document;
    if (!version || !*version || text_equal(version, "1.98") || text_starts_with(version, "2.00"))
        return run_as(BONNIEPP_1_98, request, observer, error);
    if (text_starts_with(version, "1.03"))
        return run_as(BONNIEPP_1_03, request, observer, error);
    return FAIL(error, ERROR_USAGE, "RAWIO_BONNIE is '%s'; it may be 1.03 or 1.98", version);
}

const struct command bonnie_command = {
    .name = "bonnie",
    .operands = "ARGS",
    .summary = "the same, with Bonnie's flags and output",
    .run = command_bonnie,
    .reader = &bonnie_result_reader,
    .parses_itself = true,
};

const struct command bonniepp_command = {
    .name = "bonnie++",
    .operands = "ARGS",
    .summary = "the same, with Bonnie++'s flags and output",
    .run = command_bonniepp,
    .parses_itself = true,
};
