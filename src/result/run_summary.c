#include "result/run_summary.h"

#include "result/result.h"

static const struct field run_summary_fields[] = {
    FIELD(struct run_summary, record, 0),
    FIELD(struct run_summary, in_flight, 0),
    FIELD(struct run_summary, rate, FIELD_OPTIONAL),
    FIELD(struct run_summary, ios, FIELD_OPTIONAL),
    FIELD(struct run_summary, iops, 0),
    FIELD(struct run_summary, merged_iops, FIELD_OPTIONAL),
    FIELD(struct run_summary, kib_per_s, 0),
    FIELD(struct run_summary, p50_ns, 0),
    FIELD(struct run_summary, p99_ns, 0),
    FIELD(struct run_summary, kept, FIELD_OPTIONAL),
    FIELD(struct run_summary, cpu_bound, FIELD_OPTIONAL),
    FIELD(struct run_summary, throttled, FIELD_OPTIONAL),
    FIELD(struct run_summary, merged, FIELD_OPTIONAL),
};
const struct schema run_summary_schema = SCHEMA(struct run_summary, run_summary_fields);

struct run_summary run_summary_of(const struct result *result)
{
    return (struct run_summary){
        .record = result->job.record_max,
        .in_flight = result->workers * result->depth,
        .rate = result->job.load.rate,
        .ios = result->ios,
        .iops = result->iops,
        .merged_iops = result->merged_ios || result->maybe_merged_ios
                           ? result->iops * (1 - result_least_request_share(result))
                           : 0,
        .kib_per_s = result->kib_per_s,
        .p50_ns = result->latency_ns.p50,
        .p99_ns = result->latency_ns.p99,
        .cpu_bound = warning_find(&result->warnings, "cpu-bound") != NULL,
        .throttled = warning_find(&result->warnings, "throttled") != NULL,
        .merged = warning_find(&result->warnings, "merged") != NULL,
    };
}

struct label iops_label(double iops)
{
    struct label label;
    TEXT_FORMAT(label.text, "%.*f IOPS", iops < 100 ? 1 : 0, iops);
    return label;
}
