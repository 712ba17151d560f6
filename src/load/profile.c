#include "load/profile.h"

#include "base/arith.h"

#define ETCD_RECORD 2300
#define ETCD_FILE (22 * MIB)
#define MOST_JOURNAL_WRITERS 16
#define OLTP_READ_PCT 75
#define LONGEST_PROBE_NS (2 * NS_PER_S)
#define PROBES_IN_A_RUN 5

struct shape {
    uint64_t record;
    uint32_t workers, depth;
};

/* The workers and the depth are the user's, where the profile takes them. */
static struct load_spec *add_load(load_list *loads, const struct load_spec *asked, enum test test,
                                  struct shape shape)
{
    struct load_spec *spec = LIST_ADD(*loads);
    *spec = *asked;
    spec->load.test = test;
    spec->load.mix = load_spec_of(test).load.mix;
    spec->records = (struct record_sizes){.min = shape.record, .max = shape.record};
    spec->load.workers = asked->load.workers ? asked->load.workers : shape.workers;
    spec->load.depth = asked->load.depth ? asked->load.depth : shape.depth;
    spec->number = (unsigned)loads->count;
    return spec;
}

static void add_overview(const struct load_spec *asked, uint64_t rounds, load_list *loads)
{
    static const struct {
        const char *name;
        enum test tests[2];
        struct shape shape;
    } lines[] = {
        {"SEQ1M-Q8T1", {TEST_SR, TEST_SW}, {MIB, 1, 8}},
        {"SEQ1M-Q1T1", {TEST_SR, TEST_SW}, {MIB, 1, 1}},
        {"RND4K-Q32T1", {TEST_RR, TEST_RW}, {4 * KIB, 1, 32}},
        {"RND4K-Q1T1", {TEST_RR, TEST_RW}, {4 * KIB, 1, 1}},
    };
    (void)rounds;
    for (size_t turn = 0; turn < COUNT_OF(lines->tests); turn++)
        for (size_t i = 0; i < COUNT_OF(lines); i++) {
            struct load_spec *spec = add_load(loads, asked, lines[i].tests[turn], lines[i].shape);
            TEXT_COPY(spec->name, lines[i].name);
            spec->continues = true;
        }
}

/* Every write is to a block that was never written, so a comparison's rounds share one pass. */
static void add_etcd(const struct load_spec *asked, uint64_t rounds, load_list *loads)
{
    struct load_spec *spec = add_load(loads, asked, TEST_SW, (struct shape){ETCD_RECORD, 1, 1});
    TEXT_COPY(spec->name, "wal");
    if (spec->size.bytes == 0)
        spec->size.bytes = ETCD_FILE;
    if (rounds > 0)
        spec->load.count = max_u64(1, spec->size.bytes / ETCD_RECORD / rounds);
    spec->load.passes = rounds == 0;
    spec->number = 0; /* nobody asked for the pass, so -t may end it without a note */
    spec->fill = FILL_NEVER;
    spec->load.cached = spec->load.unflushed = true;
    spec->load.sync_every = 1;
}

/* A raw node of the BSDs takes no O_DSYNC, so --sync 1 may stand in for it. */
static void commit_each_write(struct load_spec *spec)
{
    spec->load.write_sync = spec->load.sync_every ? WRITE_SYNC_NONE : WRITE_SYNC_DATA;
}

static void add_journal(const struct load_spec *asked, uint64_t rounds, load_list *loads)
{
    (void)rounds;
    for (unsigned writers = 1; writers <= MOST_JOURNAL_WRITERS; writers *= 2) {
        struct load_spec *spec =
            add_load(loads, asked, TEST_SW, (struct shape){4 * KIB, writers, 1});
        TEXT_FORMAT(spec->name, "%u-writer%s", writers, writers == 1 ? "" : "s");
        spec->load.stream = STREAM_SPLIT; /* or the kernel would merge neighbouring commits */
        commit_each_write(spec);
    }
}

static void add_oltp(const struct load_spec *asked, uint64_t rounds, load_list *loads)
{
    struct load_spec *spec = add_load(loads, asked, TEST_MX, (struct shape){8 * KIB, 8, 4});
    (void)rounds;
    TEXT_COPY(spec->name, "data");
    spec->load.mix = mix_of_reads(OLTP_READ_PCT);
    spec->load.align_record = true;
    spec->load.sync_every = 0;
    spec = add_load(loads, asked, TEST_SW, (struct shape){60 * KIB, 1, 1});
    TEXT_COPY(spec->name, "log");
    spec->load.workers = spec->load.depth = 1;
    spec->joined = true;
    commit_each_write(spec);
}

struct probes {
    const struct shape *shapes; /* the last is the likeliest to reach the promise */
    size_t count;
};

/* A comparison needs one job on all targets, so it takes the last shape and probes none. */
static void add_probes(const struct load_spec *asked, bool compared, enum test test,
                       struct probes probes, load_list *loads)
{
    bool of_rate = test_is_sequential(test);
    unsigned number = (unsigned)loads->count + 1;
    for (size_t i = compared ? probes.count - 1 : 0; i < probes.count; i++) {
        struct load_spec *spec = add_load(loads, asked, test, probes.shapes[i]);
        TEXT_COPY(spec->name, of_rate ? "rate" : "iops");
        spec->number = number;
        spec->load.align_record = !of_rate;
        spec->continues = true;
        spec->min_iops = of_rate ? 0 : asked->min_iops;
        spec->min_rate = of_rate ? asked->min_rate : 0;
        spec->probe_ns =
            compared ? 0 : min_u64(LONGEST_PROBE_NS, asked->load.time_ns / PROBES_IN_A_RUN);
    }
}

static void add_cloud(const struct load_spec *asked, uint64_t rounds, load_list *loads)
{
    static const struct shape small[] = {
        {16 * KIB, 1, 4}, {16 * KIB, 1, 16}, {16 * KIB, 4, 16}, {16 * KIB, 4, 64},
        {4 * KIB, 1, 4},  {4 * KIB, 1, 16},  {4 * KIB, 4, 16},  {4 * KIB, 4, 64},
    };
    static const struct shape large[] = {
        {256 * KIB, 1, 4}, {MIB, 1, 4}, {MIB, 1, 16}, {MIB, 4, 16}};
    static const enum test tests[] = {TEST_RR, TEST_SR, TEST_RW, TEST_SW};
    bool promised = asked->min_iops > 0 || asked->min_rate > 0;
    for (size_t i = 0; i < COUNT_OF(tests); i++) {
        bool of_rate = test_is_sequential(tests[i]);
        if (!promised || (of_rate ? asked->min_rate > 0 : asked->min_iops > 0))
            add_probes(asked, rounds > 0, tests[i],
                       of_rate ? (struct probes){large, COUNT_OF(large)}
                               : (struct probes){small, COUNT_OF(small)},
                       loads);
    }
}

/* The order is the specification's. */
static void add_ssd(const struct load_spec *asked, uint64_t rounds, load_list *loads)
{
    static const uint32_t read_pcts[] = {100, 95, 65, 50, 35, 5, 0};
    static const uint32_t records[] = {MIB,      128 * KIB, 64 * KIB, 32 * KIB,
                                       16 * KIB, 8 * KIB,   4 * KIB,  512};
    (void)rounds;
    for (size_t mix = 0; mix < COUNT_OF(read_pcts); mix++)
        for (size_t size = 0; size < COUNT_OF(records); size++) {
            uint32_t read_pct = read_pcts[mix], record = records[size];
            enum test test = read_pct == 100 ? TEST_RR : read_pct == 0 ? TEST_RW : TEST_MX;
            struct load_spec *spec = add_load(loads, asked, test, (struct shape){record, 2, 16});
            TEXT_FORMAT(spec->name, SSD_LOAD_PREFIX "%s-%u/%u", record_label(record, record).text,
                        read_pct, 100 - read_pct);
            spec->load.mix = mix_of_reads(read_pct);
            spec->number = 1;
            spec->in_rounds = spec->needs_whole_sectors = true;
            spec->tracked = test == TEST_RW && record == 4 * KIB;
        }
}

const char *const profile_names[] = {"overview", "etcd", "journal", "oltp",
                                     "cloud",    "ssd",  "list",    NULL};

const struct profile profiles[] = {
    {PROFILE_OVERVIEW, "CrystalDiskMark's eight figures, with latency, in under a minute",
     " --offset --alone --warmup --repeat --steady --prefill --trim-first ", 5 * NS_PER_S,
     .add_loads = add_overview},
    {PROFILE_ETCD, "is a directory fast enough for etcd? Exits 1 if it is not", "",
     .needs_directory = true, .add_loads = add_etcd},
    {PROFILE_JOURNAL, "commits a second at 1 to 16 writers: Ceph, a ZFS log, a database",
     " --offset --alone --warmup --repeat --steady --prefill --trim-first --sync ", 10 * NS_PER_S,
     .add_loads = add_journal},
    {PROFILE_OLTP, "a database's 8k random mix beside its synchronous log writer",
     " --offset --alone --warmup --repeat --steady --prefill --trim-first --sync -p -q ",
     30 * NS_PER_S, .add_loads = add_oltp},
    {PROFILE_CLOUD, "are --min-iops and --min-rate kept, at what shape, and not by a burst?",
     " --offset --alone --prefill --trim-first --min-iops --min-rate --tolerance ", 60 * NS_PER_S,
     .add_loads = add_cloud},
    {PROFILE_SSD, "trim, fill twice, then SNIA's matrix in rounds until steady: hours",
     " --offset -p -q ", 10 * NS_PER_S, .preconditions = true, .add_loads = add_ssd},
};

const struct profile *profile_named(const char *name)
{
    int index = name ? text_index(profile_names, name) : -1;
    return index >= 0 && index < PROFILE_COUNT ? &profiles[index] : NULL;
}
