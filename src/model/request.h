/* What the user asked for, parsed but not yet fitted to any target. Zero means "not given". */
#ifndef RAWIO_MODEL_REQUEST_H
#define RAWIO_MODEL_REQUEST_H

#include "base/memory.h"
#include "base/units.h"
#include "model/load_spec.h"
#include "model/metric.h"
#include "model/rank.h"
#include "model/smart.h"

enum format { FORMAT_TEXT, FORMAT_CLASSIC, FORMAT_JSON, FORMAT_CSV, FORMAT_HTML };
enum sides_by { BY_AUTO, BY_FILE, BY_ID }; /* what the sides of saved results are */
enum per_char { PER_CHAR_STDIO, PER_CHAR_SYSCALL };

/* How much of a range is read before it is written without consent. */
enum guard_reading { GUARD_AUTO, GUARD_FULL, GUARD_SAMPLES };
extern const char *const guard_reading_names[];

static inline bool guard_reads_first(enum guard_reading guard, bool sure_to_overwrite)
{
    return guard == GUARD_FULL || (guard == GUARD_AUTO && sure_to_overwrite);
}

/* The strings point into argv. */
typedef LIST(const char *) string_list;

struct test_choice {
    enum test test;
    uint32_t read_pct;
};

/* An option of the load being parsed, and how many tests had been named before it. */
struct given_option {
    const char *name, *value;
    size_t tests;
};

struct request {
    string_list targets;
    string_list ids;
    load_list loads;       /* of a command that measures */
    const char *profile;   /* that made them, by name */
    bool searches;         /* a sweep with --max-p99 */
    bool default_tests;    /* none was named */
    string_list job_files; /* that gave the loads, with those that they include */

    /* The load being parsed. A command with tests of its own, such as accept, has only this. */
    struct load_spec load;
    LIST(struct test_choice) tests;
    LIST(struct given_option) given;
    unsigned load_count;
    const char *first_load_option;

    /* For all loads. */
    uint64_t seed; /* fresh unless given */
    bool seed_given;
    bool together, alone;
    uint64_t repeat;
    bool steady;
    double tolerance_pct; /* of promises */
    uint64_t stall_ns;
    uint64_t verify_memory;

    /* Consent. */
    bool overwrite;
    string_list overwrite_serials;
    enum guard_reading guard;
    bool read_only, dry_run;

    /* Output. */
    enum format format;
    struct metric_list columns;
    string_list outputs;
    const char *log;
    uint64_t interval_ns;
    bool verbose, quiet, help, version;
    const char *completion;

    /* compare */
    uint64_t rounds;
    double margin_pct; /* 2 unless given */
    bool fail_if_slower;
    enum sides_by by;

    /* accept */
    bool quick, restart, status;
    const char *state_directory;
    uint64_t max_latency_ns;
    enum self_test_kind self_test;
    const char *smart_device;
    double max_temperature_c;
    const char *fail_on;
    const char *finish;
    const char *bad_blocks;
    uint64_t block_size; /* of the bad-block list */

    /* powercut */
    bool check;
    const char *receipts;

    /* fs */
    const char *raw_result;
    const char *files; /* as Bonnie++'s -n, but counted in files: NUM[:MAX[:MIN[:DIRS]]] */
    enum per_char per_char;

    /* report, and several hosts */
    bool sum;
    string_list only;
    const char *meet;
    struct rank rank; /* from --slice, --start-at and the launcher */

    /* bonnie and bonnie++ parse their own. */
    int foreign_argc;
    char **foreign_argv;

    string_list notes;  /* on the arguments, for the document */
    LIST(void *) owned; /* made from the arguments, and freed with the request */
};

#define DEFAULT_IO_STALL_NS (60 * NS_PER_S)
/* For I/O that may rightly take minutes: a flush, or a bad sector's retries. */
#define PATIENT_STALL_NS (300 * NS_PER_S)

uint64_t request_stall_ns(const struct request *request);
uint64_t request_rounds(const struct request *request); /* of a comparison */

/* Whether its profile has the ranges trimmed, where they can be, and filled as SNIA fills them. */
bool request_preconditions(const struct request *request);

/* The rules that span a load's options, or several loads. Fails with ERROR_USAGE. */
bool request_check_loads(const struct request *request, struct error *error);

/* The command's targets, and those of --on. Free its items. */
string_list request_all_targets(const struct request *request);

void request_note(struct request *request, const char *format, ...) PRINTF_LIKE(2, 3);

/* The lists are then freed with the request, however many loads point to them. */
void request_own_axes(struct request *request, const struct load_axes *axes);

void request_free(struct request *request);

#endif
