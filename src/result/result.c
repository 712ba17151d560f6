#include "result/result.h"

#include <math.h>

#include "base/stats.h"
#include "base/units.h"

static const struct field sample_fields[] = {
    FIELD(struct sample, seconds, 0),
    FIELD(struct sample, kib_per_s, 0),
    FIELD(struct sample, iops, 0),
    FIELD(struct sample, p99_ns, 0),
    FIELD(struct sample, cpu_ns_per_io, 0),
    FIELD(struct sample, read_p99_ns, FIELD_OPTIONAL),
    FIELD(struct sample, write_p99_ns, FIELD_OPTIONAL),
    FIELD(struct sample, flush_p99_ns, FIELD_OPTIONAL),
};
static const struct schema sample_schema = SCHEMA(struct sample, sample_fields);

static const struct field spread_fields[] = {
    FIELD(struct spread, runs, 0),      FIELD(struct spread, mean, 0),
    FIELD(struct spread, deviation, 0), FIELD(struct spread, low, 0),
    FIELD(struct spread, high, 0),
};
static const struct schema spread_schema = SCHEMA(struct spread, spread_fields);

static const struct field steady_fields[] = {
    FIELD(struct steady, rounds, 0),
    FIELD(struct steady, met, 0),
    FIELD(struct steady, range_pct, 0),
    FIELD(struct steady, slope_pct, 0),
    FIELD(struct steady, written_bytes, FIELD_OPTIONAL),
};
static const struct schema steady_schema = SCHEMA(struct steady, steady_fields);

static const struct field promise_fields[] = {
    FIELD(struct promise, name, 0),
    FIELD(struct promise, promised, 0),
    FIELD(struct promise, measured, 0),
    FIELD(struct promise, kept, 0),
    FIELD(struct promise, unclear, FIELD_OPTIONAL),
    FIELD(struct promise, message, 0),
};
static const struct schema promise_schema = SCHEMA(struct promise, promise_fields);

static const struct field priority_fields[] = {
    ENUM_FIELD(struct priority_figures, io_class, io_class_names, 0),
    FIELD(struct priority_figures, io_level, 0),
    OBJECT_FIELD(struct priority_figures, latency_ns, latency_schema, 0),
    OBJECT_FIELD(struct priority_figures, completion_ns, latency_schema, FIELD_OPTIONAL),
};
static const struct schema priority_schema = SCHEMA(struct priority_figures, priority_fields);

static const struct field op_fields[] = {
    FIELD(struct op_figures, ios, 0),
    FIELD(struct op_figures, bytes, 0),
    FIELD(struct op_figures, kib_per_s, 0),
    FIELD(struct op_figures, iops, 0),
    OBJECT_FIELD(struct op_figures, latency_ns, latency_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct op_figures, submission_ns, latency_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct op_figures, completion_ns, latency_schema, FIELD_OPTIONAL),
    LIST_FIELD(struct op_figures, priorities, priority_schema, FIELD_OPTIONAL),
};
static const struct schema op_schema = SCHEMA(struct op_figures, op_fields);

static const struct field alone_fields[] = {
    FIELD(struct alone_figures, kib_per_s, 0),
    FIELD(struct alone_figures, iops, 0),
    FIELD(struct alone_figures, p99_ns, FIELD_OPTIONAL),
};
static const struct schema alone_schema = SCHEMA(struct alone_figures, alone_fields);

#define OP_FIELD(key, op) \
    ANY_FIELD(key, struct result, of[op], FIELD_OBJECT, FIELD_OPTIONAL, NULL, &op_schema)
_Static_assert(MIX_OPS == 3, "each operation needs an OP_FIELD");

static const struct field result_fields[] = {
    ENUM_FIELD(struct result, test, test_names, FIELD_REQUIRED),
    FIELD(struct result, id, FIELD_REQUIRED),
    FIELD(struct result, load, FIELD_OPTIONAL),
    FIELD(struct result, total, FIELD_OPTIONAL),
    FIELD(struct result, phase, FIELD_OPTIONAL),
    FIELD(struct result, overlap_seconds, FIELD_OPTIONAL),
    FIELD(struct result, engine, FIELD_OPTIONAL),
    FIELD(struct result, workers, FIELD_OPTIONAL),
    FIELD(struct result, depth, FIELD_OPTIONAL),
    FIELD(struct result, complete, 0),
    FIELD(struct result, ios, 0),
    FIELD(struct result, bytes, 0),
    FIELD(struct result, device_requests, FIELD_OPTIONAL),
    FIELD(struct result, merged_ios, FIELD_OPTIONAL),
    FIELD(struct result, maybe_merged_ios, FIELD_OPTIONAL),
    FIELD(struct result, seconds, 0),
    FIELD(struct result, kib_per_s, 0),
    FIELD(struct result, iops, 0),
    FIELD(struct result, user_pct, 0),
    FIELD(struct result, sys_pct, 0),
    FIELD(struct result, total_pct, 0),
    FIELD(struct result, waiting_pct, FIELD_OPTIONAL),
    FIELD(struct result, achieved_depth, 0),
    FIELD(struct result, flush_seconds, FIELD_OPTIONAL),
    OBJECT_FIELD(struct result, latency_ns, latency_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct result, service_ns, latency_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct result, lateness_ns, latency_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct result, flush_ns, latency_schema, FIELD_OPTIONAL),
    OP_FIELD("read", IO_READ),
    OP_FIELD("write", IO_WRITE),
    OP_FIELD("trim", IO_TRIM),
    OBJECT_FIELD(struct result, alone, alone_schema, FIELD_OPTIONAL),
    LIST_FIELD(struct result, members, member_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct result, slow_member, slow_member_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct result, series, series_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct result, cliff, cliff_schema, FIELD_OPTIONAL),
    LIST_FIELD(struct result, samples, sample_schema, FIELD_OPTIONAL),
    LIST_FIELD(struct result, history, run_summary_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct result, spread, spread_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct result, steady, steady_schema, FIELD_OPTIONAL),
    LIST_FIELD(struct result, promises, promise_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct result, verify, verification_schema, FIELD_OPTIONAL),
    LIST_FIELD(struct result, faults, fault_schema, FIELD_OPTIONAL | FIELD_WITH_PREVIOUS),
    LIST_FIELD(struct result, warnings, warning_schema, 0),
    FIELD(struct result, started_unix_us, FIELD_OPTIONAL),
    OBJECT_FIELD(struct result, job, job_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct result, target, target_facts_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct result, host, host_facts_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct result, fs, fs_detail_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct result, rank, rank_schema, FIELD_OPTIONAL),
};
const struct schema result_schema = SCHEMA(struct result, result_fields);

void result_init(struct result *result, enum test test, const char *id)
{
    *result = (struct result){.test = test};
    TEXT_COPY(result->id, id);
    result->seconds = result->kib_per_s = result->iops = result->achieved_depth = NAN;
    result->user_pct = result->sys_pct = result->total_pct = NAN;
}

void result_free(struct result *result)
{
    schema_free(&result_schema, result);
}

double result_op_seconds(const struct result *result, enum io_op op)
{
    double reading_back = seconds_from_ns(result->counts.reading_back_ns);
    if (op != IO_READ)
        return result->seconds - reading_back;
    return reading_back > 0 && !job_does(&result->job, IO_READ) ? reading_back : result->seconds;
}

static void set_op_rates(struct op_figures *op, double seconds)
{
    double per_second = seconds > 0 ? 1 / seconds : NAN;
    op->kib_per_s = (double)op->bytes / 1024 * per_second;
    op->iops = (double)op->ios * per_second;
}

void result_set_times(struct result *result, uint64_t elapsed_ns, uint64_t user_ns, uint64_t sys_ns)
{
    result->seconds = seconds_from_ns(elapsed_ns);
    double per_second = elapsed_ns > 0 ? 1 / result->seconds : NAN;
    result->kib_per_s = (double)result->bytes / 1024 * per_second;
    result->iops = (double)result->ios * per_second;
    FOR_EACH_MIX_OP (op)
        set_op_rates(&result->of[op], result_op_seconds(result, op));
    result->user_pct = 100 * seconds_from_ns(user_ns) * per_second;
    result->sys_pct = 100 * seconds_from_ns(sys_ns) * per_second;
    result->total_pct = result->user_pct + result->sys_pct;
}

struct sample result_sample(const struct result *result)
{
    return (struct sample){
        .seconds = result->seconds,
        .kib_per_s = result->kib_per_s,
        .iops = result->iops,
        .p99_ns = result->latency_ns.p99 ? (double)result->latency_ns.p99 : NAN,
        .cpu_ns_per_io = result->iops > 0 ? result->total_pct / 100 * 1e9 / result->iops : NAN,
        .read_p99_ns = result_is_mixed(result) ? (double)result->of[IO_READ].latency_ns.p99 : 0,
        .write_p99_ns = result_is_mixed(result) ? (double)result->of[IO_WRITE].latency_ns.p99 : 0,
        .flush_p99_ns = (double)result->flush_ns.p99,
    };
}

void op_figures_add_priority(struct op_figures *into, const struct priority_figures *from)
{
    struct priority_figures *same = NULL;
    if (from->latency_ns.buckets.count == 0)
        return;
    FOR_EACH (struct priority_figures, each, into->priorities)
        if (each->io_class == from->io_class && each->io_level == from->io_level)
            same = each;
    if (!same) {
        same = LIST_ADD(into->priorities);
        *same = (struct priority_figures){.io_class = from->io_class, .io_level = from->io_level};
    }
    latency_merge(&same->latency_ns, &from->latency_ns);
    latency_merge(&same->completion_ns, &from->completion_ns);
}

void op_figures_add(struct op_figures *into, const struct op_figures *from)
{
    into->ios += from->ios;
    into->bytes += from->bytes;
    latency_merge(&into->latency_ns, &from->latency_ns);
    latency_merge(&into->submission_ns, &from->submission_ns);
    latency_merge(&into->completion_ns, &from->completion_ns);
    FOR_EACH (const struct priority_figures, each, from->priorities)
        op_figures_add_priority(into, each);
}

void op_figures_free(struct op_figures *figures)
{
    schema_free(&op_schema, figures);
}

void result_add_work(struct result *into, const struct result *from)
{
    bool counted = (into->device_requests || !into->ios) && (from->device_requests || !from->ios);
    into->device_requests = counted ? into->device_requests + from->device_requests : 0;
    into->merged_ios += from->merged_ios;
    into->maybe_merged_ios += from->maybe_merged_ios;
    into->ios += from->ios;
    into->bytes += from->bytes;
    FOR_EACH_MIX_OP (op)
        op_figures_add(&into->of[op], &from->of[op]);
    latency_merge(&into->latency_ns, &from->latency_ns);
    latency_merge(&into->service_ns, &from->service_ns);
    latency_merge(&into->lateness_ns, &from->lateness_ns);
    latency_merge(&into->flush_ns, &from->flush_ns);
}

static void blend(double *mean, double value, double weight)
{
    *mean += (value - *mean) * weight;
}

/* The rates are averaged over time, and not taken afresh: a sum's counts go beyond its time. */
static void pool(struct result *total, const struct result *run)
{
    result_add_work(total, run);
    verification_add(&total->verify, &run->verify);
    total->seconds += run->seconds;
    total->overlap_seconds += run->overlap_seconds;
    total->flush_seconds += run->flush_seconds;
    double weight = run->seconds / total->seconds;
    blend(&total->kib_per_s, run->kib_per_s, weight);
    blend(&total->iops, run->iops, weight);
    FOR_EACH_MIX_OP (op) {
        blend(&total->of[op].kib_per_s, run->of[op].kib_per_s, weight);
        blend(&total->of[op].iops, run->of[op].iops, weight);
    }
    blend(&total->user_pct, run->user_pct, weight);
    blend(&total->sys_pct, run->sys_pct, weight);
    blend(&total->total_pct, run->total_pct, weight);
    blend(&total->waiting_pct, run->waiting_pct, weight);
    blend(&total->achieved_depth, run->achieved_depth, weight);
    members_add(&total->members, &run->members);
    if (!stacks_have_same_disks(total->target.stack, run->target.stack))
        total->members.count = 0;
    if (!text_equal(total->slow_member.name, run->slow_member.name) ||
        !text_equal(total->slow_member.serial, run->slow_member.serial))
        total->slow_member = (struct slow_member){0};
    series_append(&total->series, &run->series);
    warning_add_all(&total->warnings, &run->warnings);
}

static void set_spread(struct result *total)
{
    struct moments moments = {0};
    FOR_EACH (const struct sample, sample, total->samples)
        moments_add(&moments,
                    fs_test_counts_operations(total->test) ? sample->iops : sample->kib_per_s);
    if (total->samples.count < 2 || isnan(moments.mean))
        return;
    double margin = moments_margin(&moments, 0.95);
    total->spread =
        (struct spread){(uint32_t)total->samples.count, moments.mean, moments_deviation(&moments),
                        fmax(0, moments.mean - margin), moments.mean + margin};
}

void result_add_run(struct result *total, const struct result *run)
{
    if (!(total->seconds > 0)) {
        result_free(total);
        schema_copy(&result_schema, total, run);
        total->samples.count = 0;
    } else if (run->seconds > 0) {
        pool(total, run);
    }
    total->complete &= run->complete;
    total->next_record = run->next_record;
    if (run->complete)
        *LIST_ADD(total->samples) = result_sample(run);
    set_spread(total);
}
