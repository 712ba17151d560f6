/* A load fitted to a target: fully resolved, constant once validated, and stored in its result. */
#ifndef RAWIO_LOAD_JOB_H
#define RAWIO_LOAD_JOB_H

#include "base/schema.h"
#include "base/units.h"
#include "data/data_pattern.h"
#include "load/cgroup_name.h"
#include "load/load_file.h"
#include "load/mix.h"
#include "load/priority.h"
#include "load/record_sizes.h"
#include "load/skew.h"

#define MOST_WORKERS 1024
#define MOST_DEPTH 4096
#define MOST_VERIFY_BACKLOG (1 << 24)
#define MOST_RUN_LENGTH 1000000000
#define MOST_GAP (UINT64_C(1) << 52)
#define LOAD_NAME_LIMIT 64
#define DEFAULT_IO_STALL_NS (60 * NS_PER_S)
/* For I/O that may rightly take minutes: a flush, or a bad sector's retries. */
#define PATIENT_STALL_NS (300 * NS_PER_S)

enum test {
    TEST_RR,
    TEST_SR,
    TEST_RW,
    TEST_SW,
    TEST_MX,
    TEST_RT,
    TEST_ST,
    /* The file-system tests, in the order of Bonnie++'s table. */
    TEST_PUTC,
    TEST_PUT_BLOCK,
    TEST_REWRITE,
    TEST_GETC,
    TEST_GET_BLOCK,
    TEST_SEEKS,
    TEST_SEQ_CREATE,
    TEST_SEQ_STAT,
    TEST_SEQ_DEL,
    TEST_RAN_CREATE,
    TEST_RAN_STAT,
    TEST_RAN_DEL,
    TEST_COUNT
};

enum engine_kind { ENGINE_AUTO, ENGINE_SYNC, ENGINE_URING, ENGINE_AIO, ENGINE_NVME, ENGINE_NULL };
enum stream { STREAM_SHARED, STREAM_SPLIT, STREAM_SAME };
/* Those of its group in the phase; those that have started; or all, in later phases too. */
enum end_scope { ENDS_GROUP, ENDS_STARTED, ENDS_ALL };
enum arrivals { ARRIVALS_EVEN, ARRIVALS_POISSON };
enum advice {
    ADVICE_NONE,
    ADVICE_RANDOM,
    ADVICE_SEQUENTIAL,
    ADVICE_NO_REUSE
}; /* to the page cache */
enum pages { PAGES_AUTO /* huge where the buffers fill one */, PAGES_ORDINARY, PAGES_HUGE };
enum memory_policy { MEMORY_DEFAULT, MEMORY_PREFER, MEMORY_BIND, MEMORY_INTERLEAVE, MEMORY_LOCAL };
enum write_sync { WRITE_SYNC_NONE, WRITE_SYNC_DATA /* O_DSYNC */, WRITE_SYNC_FILE /* O_SYNC */ };

/* Each is NULL-ended and in the order of its enum. */
extern const char *const test_names[], *const engine_names[], *const stream_names[],
                                                                  *const arrivals_names[],
                                                                      *const write_sync_names[];
extern const char *const advice_names[], *const pages_names[], *const file_service_names[];
extern const char *const memory_policy_names[];
extern const char *const end_scope_names[];

typedef char cpus_text[128];
typedef char nodes_text[64];
typedef char errors_text[128]; /* errno values, parted by colons */
typedef char records_text[RECORD_TEXT_LIMIT];

/* What a load is, whatever its target. */
struct load {
    struct mix mix;
    double op_rates[MIX_OPS];
    uint64_t floors[MIX_OPS];
#define SETTING(type, member, ...) type member;
#include "load/settings.inc"

    /* A check that spans two runs, as fio's can. These are not stored. */
    bool verify_later;   /* it writes data that a later run can insist on */
    bool verify_earlier; /* all that it reads must be such data */

    /* Under duplicate_writers: what they share, and which of them this is. These are not stored. */
    uint64_t duplicate_key;
    uint32_t duplicate_writer;

    bool to_the_end; /* a file's last record may be cut short, as a filling needs; not stored */
};

struct job {
    struct load load; /* with its defaults, and a count and a rate for its other limits */
#define FITTED(type, member, ...) type member;
#include "load/settings.inc"
    uint64_t scattered_done; /* by each worker, in a warm-up that began the pass; not stored */
    /* If it has several, `size` is that of them all. These are the session's, and not stored. */
    load_files files;
    bool files_apart;     /* on several disks or file systems */
    bool explained_depth; /* the engine cannot keep it, and `fallback` says so */
    char fallback[400];   /* why auto passed over a better engine; it is stored as a warning */
    const char *fallback_cause; /* that warning's; NULL if it gives several */
};

extern const struct schema job_schema;

const char *test_title(enum test test); /* "random read" */

static inline bool test_is_fs(enum test test)
{
    return test >= TEST_PUTC;
}

/* The test of that one operation. */
static inline enum test test_of(enum io_op op, bool random)
{
    static const enum test tests[MIX_OPS][2] = {
        {TEST_SR, TEST_RR}, {TEST_SW, TEST_RW}, {TEST_ST, TEST_RT}};
    return tests[op][random];
}

static inline bool test_is_sequential(enum test test)
{
    return test == TEST_SR || test == TEST_SW || test == TEST_ST;
}

/* Whether its records are taken in order, by a stream that wraps round. */
static inline bool job_is_sequential(const struct job *job)
{
    return test_is_sequential(job->load.test) || job->load.sequential_pct == 100;
}

/* An I/O follows on from the one before if a draw of 16 bits is below this. */
static inline uint32_t job_follow_below(const struct job *job)
{
    return (uint32_t)(job->load.sequential_pct / 100 * 0x10000 + 0.5);
}

/* Its length, in either direction. */
static inline uint64_t job_gap(const struct job *job)
{
    return job->load.gap + job->load.step_back;
}

static inline uint32_t job_length_step(const struct job *job)
{
    return job->load.any_length ? 1 : job->load.align;
}

static inline bool load_is_skewed(const struct load *load)
{
    return load->zipf_theta > 0 || load->skew[0];
}

/* Whether I/Os in flight often lie side by side: they follow on, or the range is tiny. */
static inline bool job_has_neighbours(const struct job *job)
{
    return job_is_sequential(job) || job->load.sequential_pct > 0 || job->load.run_length > 1 ||
           job->size < UINT64_C(20) * job->load.depth * job->record_min;
}

static inline size_t job_file_count(const struct job *job)
{
    return job->files.count ? job->files.count : 1;
}

static inline struct span job_file_range(const struct job *job, size_t file)
{
    return job->files.count ? job->files.items[file].range : (struct span){job->offset, job->size};
}

static inline bool job_does(const struct job *job, enum io_op op)
{
    return mix_pct(job->load.mix, op) > 0;
}

static inline bool job_writes(const struct job *job)
{
    return mix_changes_target(job->load.mix);
}

/* Whether its workers read their own writes back. */
static inline bool job_reads_back(const struct job *job)
{
    return job->load.verify_backlog > 0 || job->load.verify_each_pass;
}

/* The mix by which its generator draws. */
static inline struct mix job_drawn_mix(const struct job *job)
{
    return job->load.retraced_read_pct ? mix_of_reads(job->load.retraced_read_pct) : job->load.mix;
}

static inline bool job_only_trims(const struct job *job)
{
    return mix_pct(job->load.mix, IO_TRIM) == 100;
}

/* Whether a write and its flush are timed as one commit. */
static inline bool job_times_commits(const struct job *job)
{
    return job->load.sync_every == 1 && !job->load.flush_apart;
}

/* A call that waits for its I/O has no submission apart from that. */
static inline bool job_times_submission(const struct job *job)
{
    return job->load.times_submission && job->load.engine != ENGINE_SYNC;
}

/* 0 if it keeps the priority that rawio was started with. */
static inline uint16_t load_priority(const struct load *load)
{
    return priority_of(load->io_class, load->io_level);
}

static inline bool job_pauses(const struct job *job)
{
    return job->load.think_ns || job->load.flow_weight || job->load.refill_depth;
}

/* Such a job has loops of its own, so that no other pays for what it needs. */
static inline bool job_follows_each_io(const struct job *job)
{
    return job_times_submission(job) || job->load.logs_each_io || job->load.priority_shares[0] ||
           job->load.serializes_overlap || job_pauses(job);
}

static inline bool job_paces_each_op(const struct job *job)
{
    FOR_EACH_MIX_OP (op)
        if (job->load.op_rates[op] > 0)
            return true;
    return false;
}

/* The sizes of the job's I/Os of that operation. */
struct record_sizes job_record_sizes(const struct job *job, enum io_op op);

struct skew job_skew(const struct job *job);

/* With the origin and the record that say what lies where, if its records are all alike. */
struct data_pattern job_data_pattern(const struct job *job);

/* Whether an I/O that failed so is counted and passed over. */
bool job_tolerates(const struct job *job, const struct io *io);

/* Whether running out of room is part of the test, and so no reason to refuse it. */
bool load_may_fill_up(const struct load *load);

/* Below, at or above 0, as for qsort(): by record size, then I/Os in flight, then workers. */
int load_order(const struct job *a, const struct job *b);

/* As -c takes it: "4k", "4k-32k". */
struct label record_label(uint32_t min, uint32_t max);

/* The same with any shares: "4k/70:64k/30". */
struct records_label {
    char text[RECORD_TEXT_LIMIT];
};

struct records_label job_records_label(const struct job *job);

/* As options: "-c 4k -p 8 -q 1". */
struct label load_label(const struct job *job);

#endif
