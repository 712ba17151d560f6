/* The command lines of Bonnie and Bonnie++. Parsing them looks at nothing else. */
#ifndef RAWIO_COMPAT_BONNIE_ARGUMENTS_H
#define RAWIO_COMPAT_BONNIE_ARGUMENTS_H

#include "cmd/fs/plan.h"
#include "compat/bonnie/bonnie_output.h"

enum bonnie_wait { WAIT_FOR_NOTHING, WAIT_AT_BARRIER, WAIT_AT_PROMPT };

/* The pointers lead into argv, or to constants. */
struct bonnie_arguments {
    enum bonnie_dialect dialect;
    struct fs_plan plan;
    const char *directory;
    const char *label;       /* NULL: not given */
    const char *random_file; /* likewise */
    char user[FS_FIELD_LIMIT], group[FS_FIELD_LIMIT];
    uint64_t memory_mib;
    uint64_t runs; /* 0: no -x */
    int barrier;   /* from -p: so many copies, or -1 to remove it; 0: run the tests */
    enum bonnie_wait wait;
    bool size_given, seed_given;
    bool size_had_k; /* which Bonnie++ passes over */
    bool quiet, html, help;
};

/* argv[0] is the program's name. `memory_bytes` is this machine's. Fails with ERROR_USAGE. */
bool bonnie_parse(enum bonnie_dialect dialect, int argc, char *const *argv, uint64_t memory_bytes,
                  struct bonnie_arguments *arguments, struct error *error);

const char *bonnie_usage(enum bonnie_dialect dialect);

#endif
