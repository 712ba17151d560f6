#include "cli/launcher.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "base/units.h"
#include "platform/host.h"

#define MOST_RANKS 1000000
#define FURTHEST_START_S (366 * 86400.0)

static bool take_rank(const char *index_text, const char *count_text, struct rank *rank)
{
    struct error unused;
    uint64_t index, count;
    if (!index_text || !count_text || !parse_count(index_text, &index, &unused) ||
        !parse_count(count_text, &count, &unused) || index >= count || count > MOST_RANKS)
        return false;
    rank->index = (uint32_t)index;
    rank->count = (uint32_t)count;
    return true;
}

static bool rank_from_launcher(struct rank *rank)
{
    /* Slurm comes last: mpirun inside a job step inherits the step's variables. */
    static const char *const variables[][2] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        {"PMI_RANK", "PMI_SIZE"},
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
    };
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (take_rank(getenv(variables[i][0]), getenv(variables[i][1]), rank))
            return true;
    return false;
}

bool set_slice(const struct option *option, const char *text, void *object, struct error *error)
{
    struct request *request = &((struct arguments *)object)->request;
    char index[32];
    char *slash = TEXT_COPY(index, text) ? strchr(index, '/') : NULL;
    (void)option;
    request->rank.sliced = true;
    if (text_equal(text, "rank"))
        return rank_from_launcher(&request->rank) ||
               FAIL(error, ERROR_USAGE,
                    "no launcher gave a rank; start rawio with mpirun or srun, or give I/N");
    if (slash)
        *slash = '\0';
    return (slash && take_rank(index, slash + 1, &request->rank)) ||
           FAIL(error, ERROR_USAGE, "'%s' is neither 'rank' nor I/N with I from 0 to N - 1", text);
}

static bool parse_clock_time(const char *text, time_t now, double *unix_seconds)
{
    static const char *const forms[] = {"%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M",
                                        "%Y-%m-%d %H:%M",    "%H:%M:%S",          "%H:%M"};
    bool utc = *text && text[strlen(text) - 1] == 'Z';
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct tm parts;
        if (!(utc ? gmtime_r : localtime_r)(&now, &parts))
            return false;
        parts.tm_sec = 0;
        parts.tm_isdst = -1;
        const char *rest = strptime(text, forms[i], &parts);
        if (rest && text_equal(rest, utc ? "Z" : "")) {
            *unix_seconds = (double)(utc ? timegm(&parts) : mktime(&parts));
            return true;
        }
    }
    return false;
}

/* A time that has passed is taken: a late rank starts at once, and report --sum says so. */
bool set_start_at(const struct option *option, const char *text, void *object, struct error *error)
{
    struct request *request = &((struct arguments *)object)->request;
    double now = seconds_from_ns(clock_unix_ns()), when = 0;
    uint64_t delay;
    (void)option;
    if (text[0] == '+' && parse_duration(text + 1, &delay, error))
        when = now + seconds_from_ns(delay);
    else if (!parse_decimal(text + (text[0] == '@'), &when, error) &&
             !parse_clock_time(text, (time_t)now, &when))
        return FAIL(
            error, ERROR_USAGE,
            "'%s' is not a start time; give Unix seconds, +10s, 14:30 or 2026-01-31T14:30:00Z",
            text);
    if (when < now - FURTHEST_START_S || when > now + FURTHEST_START_S)
        return FAIL(error, ERROR_USAGE,
                    "'%s' is more than a year from now; for a delay write +TIME", text);
    *error = (struct error){0};
    request->rank.start_at_unix_us = (uint64_t)(when * 1e6);
    return true;
}

static void expand(struct request *request, const char **text)
{
    if (!*text || !strchr(*text, '%'))
        return;
    struct buffer expanded = {0};
    struct host_facts host;
    host_describe(&host);
    for (const char *at = *text; *at; at++) {
        int letter = at[0] == '%' ? at[1] : '\0';
        if (letter == 'r')
            buffer_format(&expanded, "%u", (unsigned)request->rank.index);
        else if (letter == 'h')
            buffer_add(&expanded, host.name);
        else
            buffer_add_bytes(&expanded, at, 1);
        at += letter == 'r' || letter == 'h' || letter == '%';
    }
    *text = *LIST_ADD(request->owned) = expanded.data;
}

void launcher_apply(struct request *request)
{
    if (!request->rank.sliced)
        rank_from_launcher(&request->rank);
    FOR_EACH (const char *, path, request->outputs)
        expand(request, path);
    expand(request, &request->log);
    if (request->rank.count == 0)
        return;
    FOR_EACH (const char *, id, request->ids)
        expand(request, id);
    FOR_EACH (const char *, path, request->targets)
        expand(request, path);
    FOR_EACH (struct load_spec, spec, request->loads)
        expand(request, &spec->on);
}
