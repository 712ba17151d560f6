#include "cmd/accept/state/resume_command.h"

#include <inttypes.h>

#include "base/units.h"
#include "cmd/accept/options.h"
#include "cmd/accept/state/store.h"

static void add_path(const char *option, const char *path, struct buffer *out)
{
    char absolute[PATH_LIMIT];
    absolute_path(path, absolute);
    buffer_format(out, " %s ", option);
    buffer_add_shell_word(out, absolute);
}

static void add_word(const char *option, const char *word, struct buffer *out)
{
    if (!word || !*word)
        return;
    buffer_format(out, " %s ", option);
    buffer_add_shell_word(out, word);
}

static void add_number(const char *option, uint64_t number, struct buffer *out)
{
    if (number > 0)
        buffer_format(out, " %s %" PRIu64, option, number);
}

static void add_time(const char *option, uint64_t ns, struct buffer *out)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; ns % 1000 == 0 && unit + 1 < COUNT_OF(units); unit++)
        ns /= 1000;
    if (ns > 0)
        buffer_format(out, " %s %" PRIu64 "%s", option, ns, units[unit]);
}

static void add_smart(const struct smart_record *saved, const struct request *request,
                      struct buffer *out)
{
    enum self_test_kind test = accept_options_of(request)->self_test
                                   ? accept_options_of(request)->self_test
                                   : saved->self_test;
    double most_c = accept_options_of(request)->max_temperature_c > 0
                        ? accept_options_of(request)->max_temperature_c
                        : saved->max_temperature_c;
    add_word("--self-test", test ? self_test_kind_names[test] : NULL, out);
    add_word("--smart-device",
             accept_options_of(request)->smart_device ? accept_options_of(request)->smart_device
                                                      : saved->device,
             out);
    if (most_c > 0)
        buffer_format(out, " --max-temperature %g", most_c);
}

/* The state keeps these, but a disk of the set that has to begin again has only the command. */
static void add_demands(const struct accept_state *state, const struct request *request,
                        struct buffer *out)
{
    const char *finish = state->finish > FINISH_KEEP ? finish_names[state->finish] : NULL;
    const struct accept_options *options = accept_options_of(request);
    uint64_t passes = state->passes ? state->passes : request->spec.load.passes;
    add_number("--passes", passes > 1 ? passes : 0, out);
    add_number("--max-faults", options->max_faults ? options->max_faults : state->max_faults, out);
    add_number("--max-hours", options->max_hours ? options->max_hours : state->max_hours, out);
    add_word("--note", options->note ? options->note : state->note, out);
    add_number("--min-rate", request->spec.min_rate ? request->spec.min_rate : state->min_rate,
               out);
    add_time("--max-latency",
             accept_options_of(request)->max_latency_ns ? accept_options_of(request)->max_latency_ns
                                                        : state->max_latency_ns,
             out);
    add_word("--fail-on",
             accept_options_of(request)->fail_on ? accept_options_of(request)->fail_on
                                                 : state->fail_on,
             out);
    add_word("--finish",
             accept_options_of(request)->finish ? accept_options_of(request)->finish : finish, out);
    add_smart(&state->smart, request, out);
}

static void add_serial(const char *serial, struct buffer *out)
{
    buffer_add(out, " --overwrite=");
    buffer_add_shell_word(out, serial);
}

/* Consent ends with its command, so the next one must give it again. */
static void add_consent(const struct request *request, struct buffer *out)
{
    if (request->overwrite)
        buffer_add(out, " --overwrite");
    FOR_EACH (const char *const, serial, request->overwrite_serials)
        add_serial(*serial, out);
    add_word("--guard", request->guard ? guard_reading_names[request->guard] : NULL, out);
}

static bool names_serial(const struct request *request, const char *serial)
{
    FOR_EACH (const char *const, named, request->overwrite_serials)
        if (text_equal(*named, serial))
            return true;
    return false;
}

/* A name that was typed gave up one disk. Where no option can say as much, it is asked again. */
static void add_typed_consent(const struct disk_run *disk, struct buffer *out)
{
    const struct request *request = disk->request;
    const struct target_facts *facts = &disk->target.facts;
    if (!disk->target.given_up || request->overwrite || names_serial(request, facts->serial))
        return;
    if (facts->kind != TARGET_FILE && facts->serial[0] && !facts->serial_shared_with[0])
        add_serial(facts->serial, out);
    else if (request->targets.count == 1 && request->overwrite_serials.count == 0)
        buffer_add(out, " --overwrite");
}

void resume_options(const struct accept_state *state, const struct request *request,
                    struct buffer *out)
{
    const struct accept_options *options = accept_options_of(request);
    /* A command that writes may have had to scan this disk, and would do so again. */
    bool writes = state_writes(state) || (!request->read_only && !options->status);
    buffer_add(out, writes ? "rawio accept" : "rawio accept --read-only");
    buffer_add(out, options->quick && state->mode != ACCEPT_FULL ? " --quick" : "");
    buffer_add(out, options->keep_data ? " --keep-data" : "");
    if (accept_options_of(request)->state_directory)
        add_path("--state", accept_options_of(request)->state_directory, out);
    add_number("--offset", state->range.offset, out);
    if (state->target.size_bytes - span_end(state->range) >= state->target.logical_block)
        buffer_format(out, " -s %" PRIu64, state->range.length);
    add_demands(state, request, out);
    if (writes)
        add_consent(request, out);
}

void resume_target(const struct accept_state *state, struct buffer *out)
{
    const struct target_facts *facts = &state->target;
    buffer_add(out, " ");
    buffer_add_shell_word(out, facts->stable_path[0] ? facts->stable_path : facts->path);
}

/* The name has been expanded, and must not be again. */
static void add_output(const char *path, struct buffer *out)
{
    char absolute[PATH_LIMIT];
    struct buffer escaped = {0};
    absolute_path(path, absolute);
    for (const char *at = absolute; *at; at++)
        buffer_format(&escaped, "%c%s", *at, at[0] == '%' && at[1] != '{' ? "%" : "");
    buffer_add(out, " -o ");
    buffer_add_shell_word(out, buffer_text(&escaped));
    buffer_free(&escaped);
}

static bool is_given_again(const struct request *request, const struct given_option *option)
{
    FOR_EACH (const struct given_option, given, request->given)
        if (given > option && given->name == option->name)
            return true;
    return false;
}

static void add_request(const struct request *request, struct buffer *out)
{
    static const char *const of_state[] = {"--offset", "-s", "--passes", "--min-rate", NULL};
    FOR_EACH (const struct given_option, given, request->given)
        if (text_index(of_state, given->name) < 0 && !is_given_again(request, given))
            add_word(given->name, given->value, out);
    add_time("--stall", request->stall_ns, out);
    FOR_EACH (const char *const, path, request->outputs)
        add_output(*path, out);
    if (accept_options_of(request)->bad_blocks)
        add_path("--bad-blocks", accept_options_of(request)->bad_blocks, out);
    add_number("--block-size", accept_options_of(request)->block_size, out);
}

static bool has_options(const struct disk_run *disk, const char *options)
{
    struct buffer own = {0};
    resume_options(disk->state, disk->request, &own);
    bool same = text_equal(own.data, options);
    buffer_free(&own);
    return same;
}

static bool shares_stable_path(const struct disk_run *disks, size_t count, size_t index)
{
    for (size_t i = 0; i < count; i++)
        if (i != index &&
            text_equal(disks[i].state->target.stable_path, disks[index].state->target.stable_path))
            return true;
    return false;
}

bool resume_set(const struct disk_run *disks, size_t count, struct buffer *out)
{
    resume_options(disks[0].state, disks[0].request, out);
    for (size_t i = 1; i < count; i++)
        if (!has_options(&disks[i], out->data))
            return false;
    for (size_t i = 0; i < count; i++)
        add_typed_consent(&disks[i], out);
    add_request(disks[0].request, out);
    FOR_EACH (const char *const, id, disks[0].request->ids)
        add_word("-I", *id, out);
    for (size_t i = 0; i < count; i++)
        if (shares_stable_path(disks, count, i)) {
            buffer_add(out, " ");
            buffer_add_shell_word(out, disks[i].state->target.path);
        } else {
            resume_target(disks[i].state, out);
        }
    return out->length < COMMAND_LIMIT;
}

/* What a resume takes from the state. */
static void add_given_range(const struct request *request, struct buffer *out)
{
    FOR_EACH (const struct given_option, given, request->given)
        if (text_equal(given->name, "--offset") || text_equal(given->name, "-s"))
            add_word(given->name, given->value, out);
}

bool resume_past_refusals(const struct disk_run *disks, size_t count, struct buffer *out)
{
    const struct accept_state none = {.mode = ACCEPT_READ_ONLY, .target.logical_block = 1};
    const struct request *request = disks[0].request;
    const struct accept_options *options = accept_options_of(request);
    bool keeps = false, any = false;
    for (size_t i = 0; i < count; i++)
        keeps |= disks[i].refused && disks[i].has_data;
    keeps &= !options->keep_data && accept_can_keep_data(request);
    resume_options(&none, request, out);
    buffer_add(out, options->restart ? " --restart" : "");
    buffer_add(out, request->dry_run ? " --dry-run" : "");
    buffer_add(out, keeps ? " --keep-data" : "");
    add_given_range(request, out);
    add_request(request, out);
    for (size_t i = 0; i < count; i++) {
        if (disks[i].refused && !(keeps && disks[i].has_data))
            continue;
        add_word("-I", i < request->ids.count ? request->ids.items[i] : NULL, out);
        buffer_add(out, " ");
        buffer_add_shell_word(out, disks[i].path);
        any = true;
    }
    return any;
}
