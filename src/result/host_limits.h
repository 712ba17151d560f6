/* What besides the disk itself can hold a run back, as the kernel states it at one moment. */
#ifndef RAWIO_RESULT_HOST_LIMITS_H
#define RAWIO_RESULT_HOST_LIMITS_H

#include "result/facts.h"

#define MOST_CPU_LIMITS 4
#define LIMIT_NAME_SIZE 200

struct cpu_limit {
    char name[LIMIT_NAME_SIZE]; /* "cpu.max of /sys/fs/cgroup/job" */
    double cores;
    uint64_t throttled_ns; /* since the group was made */
};

enum io_limit_kind { LIMIT_READ_IOPS, LIMIT_WRITE_IOPS, LIMIT_READ_BYTES, LIMIT_WRITE_BYTES };
#define IO_LIMIT_KINDS 4

struct io_limit {
    char name[LIMIT_NAME_SIZE]; /* "io.max /dev/sda riops=200 in /sys/fs/cgroup/job" */
    uint64_t per_second;        /* 0: none */
    uint64_t members;           /* the disk with the limit is one of so many that share the load */
};

struct host_limits {
    struct cpu_limit cpu[MOST_CPU_LIMITS]; /* our cgroup's and those above it; cores 0 if unused */
    struct io_limit io[IO_LIMIT_KINDS];    /* the tightest of each kind */
    char array[ARRAY_STATE_SIZE];          /* as in target_facts */
    bool uncounted_merges; /* a scheduler under the target may merge I/Os, with no count of it */
};

#endif
