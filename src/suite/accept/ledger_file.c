/* A ledger as the bytes of a state file: a line with the version and a checksum, then JSON. */
#include <inttypes.h>
#include <string.h>

#include "base/units.h"
#include "suite/accept/ledger.h"

#define MAGIC "rawio-accept-state "
#define HEADING_MAX 48
#define MOST_BYTES (UINT64_C(1) << 62)

static const struct field span_fields[] = {
    FIELD(struct span, offset, FIELD_REQUIRED),
    FIELD(struct span, length, FIELD_REQUIRED),
};
static const struct schema span_schema = SCHEMA(struct span, span_fields);

static const struct field pace_fields[] = {
    FIELD(struct pace, bytes, 0),
    FIELD(struct pace, ns, 0),
    FIELD(struct pace, worst_ns, 0),
};
static const struct schema pace_schema = SCHEMA(struct pace, pace_fields);

static const struct field name_fields[] = {
    FIELD(struct known_name, path, 0),
};
static const struct schema name_schema = SCHEMA(struct known_name, name_fields);

static const struct field ledger_fields[] = {
    FIELD(struct ledger, run, FIELD_REQUIRED),
    ENUM_FIELD(struct ledger, mode, accept_mode_names, FIELD_REQUIRED),
    FIELD(struct ledger, passes, FIELD_REQUIRED),
    OBJECT_FIELD(struct ledger, range, span_schema, FIELD_REQUIRED),
    FIELD(struct ledger, min_rate, FIELD_OPTIONAL),
    FIELD(struct ledger, max_latency_ns, FIELD_OPTIONAL),
    OBJECT_FIELD(struct ledger, target, target_facts_schema, FIELD_REQUIRED),
    LIST_FIELD(struct ledger, names, name_schema, 0),
    FIELD(struct ledger, fingerprint, 0),
    FIELD(struct ledger, was_blank, 0),
    FIELD(struct ledger, updated, 0),
    ENUM_FIELD(struct ledger, step, step_names, FIELD_REQUIRED),
    FIELD(struct ledger, pass, FIELD_REQUIRED),
    FIELD(struct ledger, position, FIELD_REQUIRED),
    FIELD(struct ledger, inherited, FIELD_OPTIONAL),
    FIELD(struct ledger, slot, FIELD_REQUIRED),
    FIELD(struct ledger, slots_dirty, FIELD_OPTIONAL),
    FIELD(struct ledger, window, FIELD_OPTIONAL),
    LIST_FIELD(struct ledger, faults, fault_schema, FIELD_ROWS),
    LIST_FIELD(struct ledger, slow, fault_schema, FIELD_ROWS | FIELD_OPTIONAL),
    LIST_FIELD(struct ledger, suspects, fault_schema, FIELD_ROWS | FIELD_OPTIONAL),
    LIST_FIELD(struct ledger, rewritten, fault_schema, FIELD_ROWS | FIELD_OPTIONAL),
    FIELD(struct ledger, unlisted, FIELD_OPTIONAL),
    FIELD(struct ledger, unlisted_in_step, FIELD_OPTIONAL),
    OBJECT_FIELD(struct ledger, counterfeit, counterfeit_schema, FIELD_OPTIONAL),
    LIST_FIELD(struct ledger, phases, accept_phase_schema, 0),
    LIST_FIELD(struct ledger, write_regions, pace_schema, FIELD_ROWS),
    LIST_FIELD(struct ledger, read_regions, pace_schema, FIELD_ROWS),
    OBJECT_FIELD(struct ledger, written, pace_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct ledger, read, pace_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct ledger, random_early, pace_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct ledger, random_late, pace_schema, FIELD_OPTIONAL),
    FIELD(struct ledger, worst_ns, FIELD_OPTIONAL),
    OBJECT_FIELD(struct ledger, smart_before, smart_schema, FIELD_OPTIONAL),
    OBJECT_FIELD(struct ledger, smart_after, smart_schema, FIELD_OPTIONAL),
    FIELD(struct ledger, peak_temperature_c, FIELD_OPTIONAL),
    FIELD(struct ledger, failure, FIELD_OPTIONAL),
    FIELD(struct ledger, excused, FIELD_OPTIONAL),
    FIELD(struct ledger, incident, FIELD_OPTIONAL),
};
static const struct schema ledger_schema = SCHEMA(struct ledger, ledger_fields);

static const struct field saved_run_fields[] = {
    OBJECT_FIELD(struct saved_run, ledger, ledger_schema, FIELD_REQUIRED),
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
    text_format(heading, HEADING_MAX, MAGIC "%d %08" PRIx32 "\n", LEDGER_VERSION,
                checksum(body, length));
}

void ledger_encode(const struct saved_run *saved, struct buffer *out)
{
    struct buffer body = {0};
    char heading[HEADING_MAX];
    schema_write(&saved_run_schema, saved, &body);
    make_heading(heading, body.data, body.length);
    buffer_add(out, heading);
    buffer_add_bytes(out, body.data, body.length);
    buffer_free(&body);
}

static bool faults_are_sound(const fault_list *faults, const struct ledger *ledger)
{
    uint64_t from = ledger->range.offset, end = span_end(ledger->range);
    uint64_t block = ledger->target.logical_block;
    FOR_EACH (const struct fault, fault, *faults) {
        if (fault->offset < from || fault->offset >= end || fault->length == 0 ||
            fault->length > end - fault->offset || fault->offset % block || fault->length % block)
            return false;
        from = fault_end(fault);
    }
    return faults->count <= FAULTS_MOST;
}

static bool geometry_is_sound(const struct ledger *ledger)
{
    uint64_t block = ledger->target.logical_block, size = ledger->target.size_bytes;
    struct span range = ledger->range;
    return block > 0 && block % DATA_SECTOR == 0 && size < MOST_BYTES && range.offset < size &&
           range.length > 0 && range.length <= size - range.offset && range.offset % block == 0 &&
           range.length % block == 0 && ledger->position <= range.length &&
           ledger->position % block == 0 && ledger->slot > 0 && ledger->slot % block == 0 &&
           ledger->slot <= MOST_RECORD;
}

static bool step_is_sound(const struct ledger *ledger)
{
    if (ledger->mode == ACCEPT_READ_ONLY)
        return ledger->step == STEP_SCAN || ledger->step == STEP_DONE;
    return ledger->mode == ACCEPT_FULL && ledger->step != STEP_SAMPLE &&
           ledger->step != STEP_SCAN && ledger->passes >= 1 && ledger->passes <= MOST_PASSES &&
           ledger->pass <= ledger->passes &&
           (ledger->pass > 0 || ledger->step == STEP_PROBE || ledger->step == STEP_DONE);
}

/* These figures will steer writes, so a checksum is not enough. */
static bool is_sound(const struct ledger *ledger)
{
    return geometry_is_sound(ledger) && step_is_sound(ledger) &&
           ledger->names.count <= MOST_NAMES && ledger->phases.count <= MOST_PHASES &&
           ledger->write_regions.count <= MOST_REGIONS &&
           ledger->read_regions.count <= MOST_REGIONS &&
           faults_are_sound(&ledger->faults, ledger) && faults_are_sound(&ledger->slow, ledger) &&
           faults_are_sound(&ledger->suspects, ledger) &&
           faults_are_sound(&ledger->rewritten, ledger);
}

bool ledger_decode(const char *text, size_t length, struct saved_run *saved, struct error *error)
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
                    (int)version, text + magic, LEDGER_VERSION);
    if (strlen(heading) != taken || memcmp(text, heading, taken) != 0)
        return FAIL(error, ERROR_USAGE, "is damaged: its checksum does not match");
    struct json *json = json_parse(text + taken, length - taken, NULL, error);
    bool ok = json && schema_read(&saved_run_schema, json, saved, error) &&
              (is_sound(&saved->ledger) || FAIL(error, ERROR_USAGE, "its figures do not agree"));
    json_free(json);
    if (!ok)
        error_prefix(error, "is damaged: ");
    return ok;
}
