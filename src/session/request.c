#include "session/request.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/terms.h"
#include "load/profile.h"
#include "load/settings.h"

uint64_t request_stall_ns(const struct request *request)
{
    return request->stall_ns ? request->stall_ns : DEFAULT_IO_STALL_NS;
}

bool request_preconditions(const struct request *request)
{
    const struct profile *profile = profile_named(request->profile);
    return profile && profile->preconditions && !request->read_only;
}

string_list request_all_targets(const struct request *request)
{
    string_list all = {0};
    FOR_EACH (const char *, path, request->targets)
        *LIST_ADD(all) = *path;
    FOR_EACH (const struct load_spec, spec, request->loads)
        if (spec->on)
            *LIST_ADD(all) = spec->on;
    return all;
}

void request_note(struct request *request, const char *format, ...)
{
    char *note = *LIST_ADD(request->owned) = memory_zeroed(ERROR_MESSAGE_MAX, 1);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, ERROR_MESSAGE_MAX, format, arguments);
    va_end(arguments);
    *LIST_ADD(request->notes) = note;
}

void request_own_axes(struct request *request, const struct load_axes *axes)
{
    *LIST_ADD(request->owned) = axes->workers.items;
    *LIST_ADD(request->owned) = axes->depths.items;
    *LIST_ADD(request->owned) = axes->records.items;
}

void request_free(struct request *request)
{
    request_own_axes(request, &request->spec.axes);
    FOR_EACH (void *, block, request->owned)
        free(*block);
    free(request->owned.items);
    free(request->targets.items);
    free(request->ids.items);
    free(request->job_files.items);
    free(request->files.items);
    free(request->given.items);
    free(request->loads.items);
    free(request->notes.items);
    free(request->overwrite_serials.items);
    free(request->outputs.items);
    *request = (struct request){0};
}

void request_note_unused(struct request *request, const char *const *names, const char *reason)
{
    FOR_EACH (const struct given_option, given, request->given)
        if (text_index(names, given->name) >= 0)
            request_note(request, "%s has no effect: %s.", given->name, reason);
}

/* The rules that span a load's options, or several loads. They hold for every front end. */

static bool is_paced(const struct load_spec *spec)
{
    return spec->searched || spec->load.rate > 0 || spec->max_rate > 0;
}

static bool check_steps(const struct load *load, struct error *error)
{
    bool sequential = test_is_sequential(load->test) || load->sequential_pct == 100;
    if ((load->gap || load->step_back) && !sequential)
        return FAIL(error, ERROR_USAGE, "--gap needs a sequential test: -SR, -SW or --random 0");
    if ((load->gap || load->step_back) && load->stream == STREAM_SPLIT)
        return FAIL(error, ERROR_USAGE, "a stream with --gap cannot be split; leave out --stream");
    if (load->run_length && sequential)
        return FAIL(error, ERROR_USAGE, "--run-length needs a random test: -RR, -RW or --mix");
    return load->run_length <= 1 || !load->each_once ||
           FAIL(error, ERROR_USAGE,
                "--passes visits each block once, which a load with --run-length cannot; use -n "
                "or -t");
}

static bool check_shape(const struct load_spec *spec, struct error *error)
{
    bool skewed = load_is_skewed(&spec->load);
    bool partly_random = spec->load.sequential_pct > 0 && spec->load.sequential_pct < 100;
    if (test_is_sequential(spec->load.test) && (skewed || partly_random))
        return FAIL(error, ERROR_USAGE, "%s needs a random test: -RR, -RW or --mix",
                    skewed ? "--skew" : "--random");
    if (skewed && spec->load.sequential_pct == 100)
        return FAIL(error, ERROR_USAGE, "--skew places the jumps, and --random 0 has none");
    if (spec->load.each_once && (skewed || partly_random))
        return FAIL(error, ERROR_USAGE,
                    "--passes visits each block once, which a load with %s cannot; use -n or -t",
                    skewed ? "--skew" : "--random between 0 and 100");
    if (spec->load.file_count > 1 && (spec->trim_first || spec->load.stream == STREAM_SPLIT))
        return FAIL(error, ERROR_USAGE, "%s is for a load with one file; leave out --file-count",
                    spec->trim_first ? "--trim-first" : "--stream split");
    if (spec->load.file_per_worker && spec->load.stream == STREAM_SPLIT)
        return FAIL(error, ERROR_USAGE,
                    "under --file-per-worker there is nothing to split; leave out --stream");
    return true;
}

static bool check_load(const struct request *request, const struct load_spec *spec,
                       struct error *error)
{
    bool writes = load_spec_writes(spec);
    if (request->read_only && (writes || spec->fill == FILL_ALWAYS || spec->trim_first))
        return FAIL(error, ERROR_USAGE, "--read-only forbids %s",
                    spec->load.mix.trim_pct ? "a trim test"
                    : writes                ? "a write test"
                    : spec->trim_first      ? "--trim-first"
                                            : "--prefill");
    if (!writes && load_option_that(NEEDS_WRITES, spec))
        return FAIL(error, ERROR_USAGE, "%s needs a test that writes: -RW, -SW or --mix",
                    load_option_that(NEEDS_WRITES, spec));
    if (spec->load.mix.trim_pct == 100 &&
        (spec->load.compressible_pct > 0 || spec->load.write_sync))
        return FAIL(error, ERROR_USAGE, "%s is for writes, and a trim writes no data",
                    term(spec->load.write_sync ? TERM_DSYNC : TERM_COMPRESSIBLE));
    if (spec->load.poll && spec->load.cached && !spec->poll_optional)
        return FAIL(error, ERROR_USAGE, "%s needs direct I/O; %s", term(TERM_POLL),
                    term(TERM_GO_DIRECT));
    if (spec->load.arrivals != ARRIVALS_EVEN && !is_paced(spec))
        return FAIL(error, ERROR_USAGE, "--arrivals needs a pace: --rate or --max-rate");
    if (!spec->on && request->targets.count == 0)
        return FAIL(error, ERROR_USAGE, "no target was named; name one, or give each load --on");
    return check_shape(spec, error) && check_steps(&spec->load, error);
}

static bool check_phase(const struct request *request, const struct load_spec *loads, size_t count,
                        struct error *error)
{
    uint64_t workers = 0;
    for (const struct load_spec *spec = loads; spec < loads + count; spec++) {
        uint64_t targets = request->together && !spec->on ? request->targets.count : 1;
        workers += targets * load_spec_workers(spec);
    }
    return workers <= MOST_WORKERS ||
           FAIL(error, ERROR_USAGE,
                "%llu workers would run at the same time; the most is %d; lower %s",
                (unsigned long long)workers, MOST_WORKERS, term(TERM_WORKERS));
}

bool request_check_loads(const struct request *request, struct error *error)
{
    bool targets_used = false;
    FOR_EACH (const struct load_spec, spec, request->loads) {
        targets_used |= !spec->on;
        if (check_load(request, spec, error))
            continue;
        if (spec->name[0])
            error_prefix(error, "load %s: ", spec->name);
        return false;
    }
    for (size_t first = 0, count; first < request->loads.count; first += count) {
        count = loads_in_phase(&request->loads, first);
        if (!check_phase(request, &request->loads.items[first], count, error))
            return false;
    }
    if (!targets_used && request->targets.count > 0)
        return FAIL(error, ERROR_USAGE, "every load has --on, so none would run on %s",
                    request->targets.items[0]);
    return true;
}
