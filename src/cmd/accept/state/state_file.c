/* A state as the bytes of a state file: a line with the version and a checksum, then JSON. */
#include "cmd/accept/state/state_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"

#define MAGIC "rawio-accept-state "
#define HEADING_MAX 48
#define MOST_BYTES (UINT64_C(1) << 62)

static const struct field span_fields[] = {
    FIELD(struct span, offset, FIELD_REQUIRED),
    FIELD(struct span, length, FIELD_REQUIRED),
};
static const struct schema span_schema = SCHEMA(struct span, span_fields);

static const struct field transfer_fields[] = {
    FIELD(struct transfer, bytes, 0),
    FIELD(struct transfer, ns, 0),
    FIELD(struct transfer, worst_ns, 0),
};
static const struct schema transfer_schema = SCHEMA(struct transfer, transfer_fields);

static const struct field given_up_fields[] = {
    FIELD(struct given_up, early, 0),
    FIELD(struct given_up, written, 0),
    FIELD(struct given_up, read, 0),
};
static const struct schema given_up_schema = SCHEMA(struct given_up, given_up_fields);

static const struct field name_fields[] = {
    FIELD(struct known_name, path, 0),
};
static const struct schema name_schema = SCHEMA(struct known_name, name_fields);

static const struct field state_fields[] = {
    FIELD(struct accept_state, run, FIELD_REQUIRED),
    ENUM_FIELD(struct accept_state, mode, accept_mode_names, FIELD_REQUIRED),
    FIELD(struct accept_state, passes, FIELD_REQUIRED),
    OBJECT_FIELD(struct accept_state, range, span_schema, FIELD_REQUIRED),
    FIELD(struct accept_state, min_rate, FIELD_OPTIONAL),
    FIELD(struct accept_state, max_latency_ns, FIELD_OPTIONAL),
    FIELD(struct accept_state, max_faults, FIELD_OPTIONAL),
    FIELD(struct accept_state, max_hours, FIELD_OPTIONAL),
    FIELD(struct accept_state, note, FIELD_OPTIONAL),
    FIELD(struct accept_state, fail_on, FIELD_OPTIONAL),
    ENUM_FIELD(struct accept_state, finish, finish_names, FIELD_OPTIONAL),
    OBJECT_FIELD(struct accept_state, target, target_facts_schema, FIELD_REQUIRED),
    LIST_FIELD(struct accept_state, names, name_schema, 0),
    FIELD(struct accept_state, fingerprint, 0),
    FIELD(struct accept_state, sample_fingerprint, FIELD_OPTIONAL),
    FIELD(struct accept_state, set, FIELD_OPTIONAL),
    FIELD(struct accept_state, command, FIELD_OPTIONAL),
    FIELD(struct accept_state, was_blank, 0),
    FIELD(struct accept_state, updated, 0),
    FIELD(struct accept_state, seconds_left, FIELD_OPTIONAL),
    ENUM_FIELD(struct accept_state, step, step_names, FIELD_REQUIRED),
    FIELD(struct accept_state, pass, FIELD_REQUIRED),
    FIELD(struct accept_state, position, FIELD_REQUIRED),
    FIELD(struct accept_state, inherited, FIELD_OPTIONAL),
    FIELD(struct accept_state, part, FIELD_OPTIONAL),
    FIELD(struct accept_state, flushed, FIELD_OPTIONAL),
    FIELD(struct accept_state, recheck, FIELD_OPTIONAL),
    FIELD(struct accept_state, slot, FIELD_REQUIRED),
    FIELD(struct accept_state, slots_dirty, FIELD_OPTIONAL),
    FIELD(struct accept_state, window, FIELD_OPTIONAL),
    FIELD(struct accept_state, needs_consent, FIELD_OPTIONAL),
    OBJECT_FIELD(struct accept_state, given_up, given_up_schema, FIELD_OPTIONAL),
    LIST_FIELD(struct accept_state, faults, fault_row_schema, FIELD_ROWS),
    LIST_FIELD(struct accept_state, slow, fault_row_schema, FIELD_ROWS | FIELD_OPTIONAL),
    LIST_FIELD(struct accept_state, suspects, fault_row_schema, FIELD_ROWS | FIELD_OPTIONAL),
    LIST_FIELD(struct accept_state, rewritten, fault_row_schema, FIELD_ROWS | FIELD_OPTIONAL),
    LIST_FIELD(struct accept_state, late_reads, fault_row_schema, FIELD_ROWS | FIELD_OPTIONAL),
    LIST_FIELD(struct accept_state, weak, fault_row_schema, FIELD_ROWS | FIELD_OPTIONAL),
    LIST_FIELD(struct accept_state, read_latency, latency_class_schema,
               FIELD_ROWS | FIELD_OPTIONAL),
    FIELD(struct accept_state, finish_done, FIELD_OPTIONAL),
    FIELD(struct accept_state, not_blank, FIELD_OPTIONAL),
    FIELD(struct accept_state, loses_again, FIELD_OPTIONAL),
    FIELD(struct accept_state, unlisted, FIELD_OPTIONAL),
    FIELD(struct accept_state, unlisted_in_step, FIELD_OPTIONAL),
    OBJECT_FIELD(struct accept_state, counterfeit, counterfeit_schema, FIELD_OPTIONAL),
    ANY_FIELD("phases", struct accept_state, steps, FIELD_LIST, 0, NULL, &accept_step_schema),
    LIST_FIELD(struct accept_state, write_regions, transfer_schema, FIELD_ROWS),
    LIST_FIELD(struct accept_state, read_regions, transfer_schema, FIELD_ROWS),
    OBJECT_FIELD(struct accept_state, written, transfer_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct accept_state, read, transfer_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct accept_state, random_early, transfer_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct accept_state, random_late, transfer_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct accept_state, random_last, transfer_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct accept_state, random_before_last, transfer_schema, FIELD_OPTIONAL),
    FIELD(struct accept_state, worst_ns, FIELD_OPTIONAL),
    OBJECT_FIELD(struct accept_state, smart_before, smart_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct accept_state, smart_after, smart_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct accept_state, smart, smart_record_schema, FIELD_OPTIONAL),
    FIELD(struct accept_state, peak_temperature_c, FIELD_OPTIONAL),
    FIELD(struct accept_state, failure, FIELD_OPTIONAL),
    FIELD(struct accept_state, failure_in_doubt, FIELD_OPTIONAL),
    FIELD(struct accept_state, failed_before, FIELD_OPTIONAL),
    FIELD(struct accept_state, dropped, FIELD_OPTIONAL),
    FIELD(struct accept_state, excused, FIELD_OPTIONAL),
    LIST_FIELD(struct accept_state, incidents, remark_schema, FIELD_OPTIONAL),
    FIELD(struct accept_state, incident, FIELD_OPTIONAL),
};
static const struct schema state_schema = SCHEMA(struct accept_state, state_fields);

static const struct field saved_run_fields[] = {
    {"ledger", FIELD_OBJECT, FIELD_REQUIRED, offsetof(struct saved_run, state),
     sizeof(struct accept_state), NULL, &state_schema},
    LIST_FIELD(struct saved_run, results, result_schema, FIELD_OPTIONAL),
};
const struct schema saved_run_schema = SCHEMA(struct saved_run, saved_run_fields);
const struct schema speed_schema = {&saved_run_fields[1], 1, sizeof(struct saved_run)};

/* zlib's CRC-32, so that any language can check it. */
static uint32_t checksum(const char *text, size_t length)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < length; i++) {
        crc ^= (unsigned char)text[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320U : 0);
    }
    return ~crc;
}

static void make_heading(char heading[HEADING_MAX], const char *body, size_t length)
{
    text_format(heading, HEADING_MAX, MAGIC "%d %08" PRIx32 "\n", STATE_VERSION,
                checksum(body, length));
}

void state_encode(const struct saved_run *saved, struct buffer *out)
{
    struct buffer body = {0};
    char heading[HEADING_MAX];
    schema_write(&saved_run_schema, saved, &body);
    make_heading(heading, body.data, body.length);
    buffer_add(out, heading);
    buffer_add_bytes(out, body.data, body.length);
    buffer_free(&body);
}

static bool faults_are_sound(const fault_array *faults, const struct accept_state *state)
{
    uint64_t from = state->range.offset, end = span_end(state->range);
    uint64_t block = state->target.logical_block;
    FOR_EACH (const struct fault, fault, *faults) {
        if (fault->offset < from || fault->offset >= end || fault->length == 0 ||
            fault->length > end - fault->offset || fault->offset % block || fault->length % block)
            return false;
        from = fault_end(fault);
    }
    return faults->count <= FAULTS_MOST;
}

static bool geometry_is_sound(const struct accept_state *state)
{
    uint64_t block = state->target.logical_block, size = state->target.size_bytes;
    struct span range = state->range;
    return block > 0 && block % DATA_SECTOR == 0 && size < MOST_BYTES && range.offset < size &&
           range.length > 0 && range.length <= size - range.offset && range.offset % block == 0 &&
           range.length % block == 0 && state->position <= range.length &&
           state->position % block == 0 && state->slot > 0 && state->slot % block == 0 &&
           state->slot <= MOST_RECORD;
}

static bool step_is_sound(const struct accept_state *state)
{
    if (state->mode == ACCEPT_READ_ONLY)
        return state->step == STEP_SCAN || state->step == STEP_DONE;
    return state->mode == ACCEPT_FULL && state->step != STEP_SAMPLE && state->step != STEP_SCAN &&
           state->passes >= 1 && state->passes <= MOST_PASSES && state->pass <= state->passes &&
           (state->pass > 0 || state->step == STEP_PROBE || state->step == STEP_DONE);
}

/* These figures will steer writes, so a checksum is not enough. */
static bool is_sound(const struct accept_state *state)
{
    return geometry_is_sound(state) && step_is_sound(state) && state->names.count <= MOST_NAMES &&
           state->incidents.count <= MOST_INCIDENTS && state->steps.count <= MOST_STEPS &&
           state->write_regions.count <= MOST_REGIONS &&
           state->read_regions.count <= MOST_REGIONS && faults_are_sound(&state->faults, state) &&
           faults_are_sound(&state->slow, state) &&
           faults_are_sound(FAULTS_OF(state->suspects), state) &&
           faults_are_sound(FAULTS_OF(state->rewritten), state) &&
           faults_are_sound(&state->late_reads, state) && faults_are_sound(&state->weak, state) &&
           state->read_latency.count <= LATENCY_CLASSES;
}

static void make_faults_of(struct accept_state *state, fault_list *excused)
{
    if (excused->count > 0)
        state->faults.items =
            memory_resized(state->faults.items, FAULTS_MOST, sizeof(struct fault));
    FOR_EACH (struct fault, fault, *excused) {
        fault->after_break = true;
        state->unlisted += faults_add(&state->faults, *fault);
    }
    free(excused->items);
    *excused = (fault_list){0};
}

static void make_incident(struct accept_state *state)
{
    state->incidents.items = memory_resized(state->incidents.items, 1, sizeof(struct remark));
    state->incidents.count = 1;
    TEXT_COPY(state->incidents.items[0].message, state->incident);
}

/* rawio 1.0 gave data that was wrong after a break a second chance, and kept one incident. */
static void migrate(struct accept_state *state)
{
    make_faults_of(state, &state->suspects);
    make_faults_of(state, &state->rewritten);
    if (text_starts_with(state->incident, "the disk is dead") && !state->failure[0])
        TEXT_COPY(state->failure, state->incident);
    else if (state->incident[0] && state->incidents.count == 0)
        make_incident(state);
    state->incident[0] = '\0';
    /* Older files have this only in words. */
    state->failure_in_doubt |= strstr(state->failure, "known only by the run's name") != NULL;
}

bool state_decode(const char *text, size_t length, struct saved_run *saved, struct error *error)
{
    const char *newline =
        length > 0 ? memchr(text, '\n', length < HEADING_MAX ? length : HEADING_MAX) : NULL;
    size_t magic = sizeof MAGIC - 1, taken = newline ? (size_t)(newline + 1 - text) : 0;
    if (taken <= magic || memcmp(text, MAGIC, magic) != 0)
        return FAIL(error, ERROR_USAGE, "is damaged: its first line is not a state file's");
    char heading[HEADING_MAX];
    make_heading(heading, text + taken, length - taken);
    size_t version = strcspn(text + magic, " \n");
    if (version > 0 && strspn(text + magic, DIGITS) == version &&
        memcmp(text + magic, heading + magic, version + 1) != 0)
        return FAIL(error, ERROR_USAGE, "is of version %.*s, and this rawio reads only version %d",
                    (int)version, text + magic, STATE_VERSION);
    if (strlen(heading) != taken || memcmp(text, heading, taken) != 0)
        return FAIL(error, ERROR_USAGE, "is damaged: its checksum does not match");
    struct json *json = json_parse(text + taken, length - taken, NULL, error);
    bool ok = json && schema_read(&saved_run_schema, json, saved, error) &&
              (is_sound(&saved->state) || FAIL(error, ERROR_USAGE, "its figures do not agree"));
    json_free(json);
    if (ok)
        migrate(&saved->state);
    else
        error_prefix(error, "is damaged: ");
    return ok;
}
