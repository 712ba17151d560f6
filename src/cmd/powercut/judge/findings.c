#include "cmd/powercut/judge/findings.h"

#include <math.h>

#define NONE UINT64_MAX

void known_writes_learn(void *context, const unsigned char *data, struct span span)
{
    struct known_writes *known = context;
    for (uint64_t at = 0, said; at < span.length; at += DATA_SECTOR) {
        struct data_stamp stamp;
        if (!data_identify(data + at, &said, &stamp) || stamp.purpose != DATA_POWERCUT)
            continue;
        struct mark mark = mark_of(&stamp);
        known->newest_run = max_u64(known->newest_run, stamp.run);
        if (mark.kind == MARK_LAYOUT && stamp.run > known->newest_layout.run)
            known->newest_layout = stamp;
        if (stamp.run != known->run)
            continue;
        known->on_disk = true;
        known->began |= mark.kind != MARK_LAYOUT;
        known->ended |= mark.kind == MARK_END;
        known->settled = max_u64(known->settled, mark.settled);
        known->issued = max_u64(known->issued, (uint64_t)mark.write + (mark.kind == MARK_WRITE));
    }
}

void known_writes_add_receipts(struct known_writes *known, const struct receipts *receipts)
{
    known->began |= receipts->headed;
    known->ended |= receipts->ended;
    known->settled = max_u64(known->settled, receipts->settled);
    known->issued = max_u64(known->issued, known->settled);
    known->receipts_missing = receipts->missing_below > known->settled;
    FOR_EACH (const struct receipt, receipt, receipts->list) {
        known->issued = max_u64(known->issued, (uint64_t)receipt->write + 1);
        if (receipt->write >= known->settled)
            known->acknowledged[receipt->write - known->settled] = true;
    }
}

static bool was_acknowledged(const struct known_writes *known, uint64_t write)
{
    return write < known->settled ||
           (write - known->settled < PLAN_MOST_LAG && known->acknowledged[write - known->settled]);
}

static struct record_state record_at(const struct findings *findings, uint64_t offset)
{
    const struct write_plan *plan = &findings->plan;
    const struct known_writes *known = findings->known;
    uint64_t round = plan_round(plan);
    struct record_state record = {.offset = offset - (offset - plan->offset) % plan->record,
                                  .oldest = NONE,
                                  .last = NONE,
                                  .stamp = plan_stamp(plan, (struct mark){.kind = MARK_LAYOUT})};
    record.at_rest = !plan_first_write(plan, offset, &record.first);
    if (record.at_rest)
        return record;
    if (record.first < known->settled)
        record.due = (known->settled - 1 - record.first) / round + 1;
    record.due += was_acknowledged(known, record.first + record.due * round);
    /* Each worker has one write under way, and that one may have left no trace. */
    record.in_flight =
        !known->ended && record.first + record.due * round < known->issued + plan->workers;
    return record;
}

static void close_record(struct findings *findings)
{
    const struct record_state *record = &findings->record;
    findings->torn += record->torn;
    if (record->oldest >= record->due)
        return;
    findings->lost += record->due - record->oldest;
    findings->oldest_lost = min_u64(findings->oldest_lost,
                                    record->first + record->oldest * plan_round(&findings->plan));
}

void findings_start(struct findings *findings, const struct write_plan *plan,
                    const struct known_writes *known, uint32_t block)
{
    findings->plan = *plan;
    findings->known = known;
    findings->block = block;
    findings->oldest_lost = NONE;
    findings->untorn_bytes = common_divisor(plan->record, plan->offset);
    findings->faults.items = findings->room;
    findings->record = record_at(findings, plan->offset);
}

static void add_fault(struct findings *findings, const struct record_state *record,
                      struct fault fault)
{
    bool garbled = fault.kind == FAULT_CORRUPT || fault.kind == FAULT_READ_ERROR;
    if (garbled && record->in_flight) {
        findings->garbled_bytes += fault.length;
        return;
    }
    if (fault.offset < findings->faulty_to)
        return;
    uint64_t into_block = fault.offset % findings->block;
    fault.offset -= into_block;
    fault.source -= min_u64(fault.source, into_block);
    fault.length = round_up(fault.length, findings->block);
    findings->faulty_to = fault_end(&fault);
    findings->at_rest_damaged_bytes += record->at_rest ? fault.length : 0;
    findings->unlisted_bytes += faults_add(&findings->faults, fault);
}

static void add_tear(struct findings *findings, uint64_t unit)
{
    findings->record.torn = true;
    findings->untorn_bytes = min_u64(findings->untorn_bytes, unit);
}

/* The sector holds what its record's `count`th write put there, or with 0 something older. */
static void add_version(struct findings *findings, uint64_t offset, uint64_t count)
{
    struct record_state *record = &findings->record;
    if (record->last != NONE && record->last != count)
        add_tear(findings, offset & -offset);
    record->last = count;
    record->oldest = min_u64(record->oldest, count);
}

static void add_stale(struct findings *findings, uint64_t offset)
{
    add_fault(findings, &findings->record,
              (struct fault){.kind = FAULT_STALE, .offset = offset, .length = DATA_SECTOR});
}

static uint64_t count_of(const struct findings *findings, const struct data_stamp *stamp)
{
    struct mark mark = mark_of(stamp);
    return mark.kind == MARK_WRITE ? mark.write / plan_round(&findings->plan) + 1 : 0;
}

static void judge_intact(struct findings *findings, uint64_t offset, struct data_stamp stamp)
{
    uint64_t count = count_of(findings, &stamp);
    findings->record.stamp = stamp;
    add_version(findings, offset, count);
    if (count < findings->record.due)
        add_stale(findings, offset);
}

/* `count` is that of the sector's start. What is in the rest cannot be named. */
static void judge_torn(struct findings *findings, uint64_t offset, uint64_t count)
{
    struct record_state *record = &findings->record;
    bool under_end_mark = offset - findings->plan.offset < findings->block;
    add_tear(findings, 0);
    if ((record->in_flight && count >= record->due) || under_end_mark)
        return;
    record->oldest = min_u64(record->oldest, min_u64(count, record->due - (record->due > 0)));
    add_stale(findings, offset);
}

static void judge_sector(struct findings *findings, const unsigned char *sector, uint64_t offset)
{
    struct record_state *record = &findings->record;
    struct data_stamp stamp = {0};
    uint64_t said = NONE;
    bool intact = data_identify(sector, &said, &stamp);
    bool own = stamp.run == findings->plan.run && said == offset;
    if (intact && own) {
        judge_intact(findings, offset, stamp);
    } else if (!intact && data_is_torn(sector)) {
        judge_torn(findings, offset, own ? count_of(findings, &stamp) : 0);
    } else {
        /* The wrong bits may be in the stamp itself, and then its neighbour's is the truer. */
        if (!own || data_wrong_bits(sector, offset, &record->stamp) <
                        data_wrong_bits(sector, offset, &stamp))
            stamp = record->stamp;
        struct fault fault = fault_classify(sector, DATA_SECTOR, offset, &stamp);
        if (fault.kind == FAULT_STALE)
            add_version(findings, offset, 0);
        else
            record->last = NONE;
        add_fault(findings, record, fault);
    }
}

void findings_judge(void *context, const unsigned char *data, struct span span)
{
    struct findings *findings = context;
    for (uint64_t at = 0; at < span.length; at += DATA_SECTOR) {
        if (span.offset + at - findings->record.offset >= findings->plan.record) {
            close_record(findings);
            findings->record = record_at(findings, span.offset + at);
        }
        judge_sector(findings, data + at, span.offset + at);
    }
}

static void add_unreadable(struct findings *findings, struct fault fault)
{
    findings->faulty_to = 0;
    for (uint64_t end = fault_end(&fault); fault.offset < end; fault.offset += fault.length) {
        struct record_state record = record_at(findings, fault.offset);
        fault.length = min_u64(end, record.offset + findings->plan.record) - fault.offset;
        add_fault(findings, &record, fault);
    }
}

static double seconds_before_last(const struct receipts *receipts, uint64_t write)
{
    uint64_t then = NONE, last = 0;
    FOR_EACH (const struct receipt, receipt, receipts->list) {
        last = max_u64(last, receipt->ms);
        then = receipt->write == write ? receipt->ms : then;
    }
    return then == NONE ? NAN : (double)(last - then) / 1000;
}

void findings_finish(struct findings *findings, const fault_array *unreadable,
                     const struct receipts *receipts, struct durability *durability)
{
    const struct write_plan *plan = &findings->plan;
    const struct known_writes *known = findings->known;
    close_record(findings);
    FOR_EACH (const struct fault, fault, *unreadable)
        add_unreadable(findings, *fault);
    durability->acknowledged = known->settled;
    for (size_t i = 0; i < PLAN_MOST_LAG; i++)
        durability->acknowledged += known->acknowledged[i];
    durability->lost = findings->lost;
    durability->oldest_lost_writes = findings->lost ? known->issued - findings->oldest_lost : 0;
    durability->oldest_lost_seconds = seconds_before_last(receipts, findings->oldest_lost);
    durability->torn = findings->torn;
    durability->untorn_bytes = findings->untorn_bytes;
    durability->garbled_bytes = findings->garbled_bytes;
    durability->at_rest_bytes = (plan->records - plan_round(plan)) * plan->record;
    durability->at_rest_damaged_bytes = findings->at_rest_damaged_bytes;
    durability->unlisted_bytes += findings->unlisted_bytes;
    FOR_EACH (const struct fault, fault, findings->faults)
        *LIST_ADD(durability->faults) = *fault;
}
