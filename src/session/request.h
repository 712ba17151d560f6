/* What the user asked for, parsed but not yet fitted to any target. Zero means "not given". */
#ifndef RAWIO_SESSION_REQUEST_H
#define RAWIO_SESSION_REQUEST_H

#include "base/memory.h"
#include "base/units.h"
#include "load/load_spec.h"
#include "platform/files/file_uses.h"
#include "report/report.h"
#include "result/metric.h"
#include "result/rank.h"
#include "target/target.h"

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
    bool default_tests;    /* none was named */
    string_list job_files; /* that gave the loads, with those that they include */
    file_uses files;       /* that the command's own options name */

    /* The load being parsed. A command with tests of its own, such as accept, has only this. */
    struct load_spec spec;
    LIST(struct given_option) given;
    const char *first_load_option;

    /* For all loads. */
    uint64_t seed; /* fresh unless given */
    bool seed_given;
    bool together;
    uint64_t repeat;
    uint64_t stall_ns;
    uint64_t verify_memory;

    /* Consent. */
    bool overwrite;
    string_list overwrite_serials;
    struct consent *script; /* see struct target_access */
    enum guard_reading guard;
    bool read_only, dry_run;

    /* Output. */
    enum format format;
    struct metric_list columns;
    string_list outputs;
    const char *log;
    uint64_t interval_ns;
    bool verbose, quiet;

    /* Several hosts. */
    const char *meet;
    struct rank rank; /* from --slice, --start-at and the launcher */

    void *options; /* the command's own, in the struct that it has for them */

    /* For a command that parses its arguments itself. */
    int foreign_argc;
    char **foreign_argv;

    string_list notes;  /* on the arguments, for the document */
    LIST(void *) owned; /* made from the arguments, and freed with the request */
};

uint64_t request_stall_ns(const struct request *request);

/* Whether its profile has the ranges trimmed, where they can be, and filled as SNIA fills them. */
bool request_preconditions(const struct request *request);

/* The rules that span a load's options, or several loads. Fails with ERROR_USAGE. */
bool request_check_loads(const struct request *request, struct error *error);

/* The command's targets, and those of --on. Free its items. */
string_list request_all_targets(const struct request *request);

void request_note(struct request *request, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds a note for each of these options of the load that was given. The names end with NULL. */
void request_note_unused(struct request *request, const char *const *names, const char *reason);

/* The lists are then freed with the request, however many loads point to them. */
void request_own_axes(struct request *request, const struct load_axes *axes);

void request_free(struct request *request);

#endif
