/* What a disk says of itself: one reading, and the record of a whole run. */
#ifndef RAWIO_CMD_ACCEPT_SMART_H
#define RAWIO_CMD_ACCEPT_SMART_H

#include "base/schema.h"

enum smart_health { SMART_UNKNOWN, SMART_PASSED, SMART_FAILED };

extern const char *const smart_health_names[];

#define NVME_WARNING_TEMPERATURE 2U

/* A count that is NAN is one that the disk does not report. */
struct smart {
    bool available;           /* if not, only `absence` means anything */
    char absence[300];        /* beside figures: why there is no later reading */
    enum smart_health health; /* heat alone does not make it fail */
    double reallocated;
    double pending;
    double total_pending;          /* all that were ever pending; it never falls */
    double uncorrectable;          /* the largest of the next three */
    double reported_uncorrectable; /* to the host */
    double offline_uncorrectable;  /* it falls when the sectors are rewritten */
    double flash_uncorrectable;    /* a flash controller's own count */
    double media_errors;           /* NVMe */
    double crc_errors;
    double command_timeouts;
    double logged_errors; /* ATA */
    double failed_self_tests;
    char last_failed_self_test[160];
    char failing_now[160]; /* the names of attributes at or below their thresholds */
    char failed_earlier[160];
    uint32_t critical_warning; /* NVMe's bits */
    double power_on_hours;
    double farm_hours; /* Seagate's second count, which resetting SMART leaves alone */
    double wear_pct;
    double spare_pct, spare_threshold_pct;
    double temperature_c;
    double temperature_limit_c;
    bool overheated;         /* the disk itself says so */
    uint64_t capacity_bytes; /* of the whole disk; 0: not known */
};

enum self_test_kind { SELF_TEST_NONE, SELF_TEST_SHORT, SELF_TEST_LONG };
enum self_test_outcome {
    SELF_TEST_NOT_RUN,
    SELF_TEST_RUNNING,
    SELF_TEST_PASSED,
    SELF_TEST_FAILED,
    SELF_TEST_ABORTED
};

extern const char *const self_test_kind_names[], *const self_test_outcome_names[];

struct self_test {
    enum self_test_outcome outcome;
    char message[160]; /* in smartctl's words */
    double progress_pct;
    double seconds;
    uint32_t log_checksum; /* of the disk's log at the start: a change is this test's entry */
};

#define SMART_DEVICE_LIMIT 64
#define SMART_OUTPUT_LIMIT 65536

struct smart_record {
    char device[SMART_DEVICE_LIMIT]; /* for smartctl's -d */
    enum self_test_kind self_test;
    double max_temperature_c;
    struct self_test self_test_before, self_test_after;
    double paused_seconds;
    double paused_at_c; /* 0 unless the run is pausing now; not stored */
    struct buffer first_output, last_output;
};

/* Room for a record's outputs where nothing can be allocated, as in shared memory. */
struct smart_room {
    char first_output[SMART_OUTPUT_LIMIT], last_output[SMART_OUTPUT_LIMIT];
};

extern const struct schema smart_schema, smart_record_schema;

/* A reading with nothing known. */
struct smart smart_absent(const char *why);

/* The larger of its two counts; NAN if it has neither. */
double smart_hours(const struct smart *smart);

/* Points the record at copies of its outputs in the room. */
void smart_record_bind(struct smart_record *record, struct smart_room *room);

/* Replaces one output of a bound record. */
void smart_output_set(struct buffer *output, const char *text);

#endif
