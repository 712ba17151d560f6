/*
 * All that describes a load. A row makes the member, its JSON key and its option, and says when a
 * difference in it makes two jobs different work. struct setting (load/settings.h) has the columns.
 *
 *     SETTING(type, member, JSON, ...)     of struct load, which a load_spec and a job both hold
 *     CHOICE(type, member, names, JSON, ...)   the same, for an enum
 *     PART(key, member, JSON, ...)         the same, within a member that struct load declares
 *     ASKED(type, member, ...)             of a load_spec alone: fitting makes something else of it
 *     FITTED(type, member, JSON, ...)      of a job alone
 *
 * JSON is STORED or IF_SET. Zero means "not given". The help and the JSON keep this order.
 */
#ifndef SETTING
#define SETTING(...)
#endif
#ifndef CHOICE
#define CHOICE(type, member, names, ...) SETTING(type, member, __VA_ARGS__)
#endif
#ifndef PART
#define PART(...)
#endif
#ifndef ASKED
#define ASKED(...)
#endif
#ifndef FITTED
#define FITTED(...)
#endif

/* What it does */
CHOICE(enum test, test, test_names, STORED, .differs = DIFFERS_NEVER)
PART("read_pct", mix.read_pct, STORED, .differs = DIFFERS_NEVER)
PART("trim_pct", mix.trim_pct, IF_SET, .differs = DIFFERS_NEVER)
SETTING(uint32_t, workers, STORED, .usual = DEFAULT_WORKERS, .differs = DIFFERS_NEVER,
        LOAD("--workers", VALUE_COUNT, "worker processes (8)"), .option.letters = {"-p"},
        WITHIN(1, MOST_WORKERS), .option.parse = set_workers, COMMON)
SETTING(uint32_t, depth, STORED, .usual = 1, .differs = DIFFERS_NEVER,
        LOAD("--depth", VALUE_COUNT, "I/Os in flight for each worker (1)"), .option.letters = {"-q"},
        WITHIN(1, MOST_DEPTH), .option.parse = set_depths, COMMON)
/* A full queue drains to so many before it is filled again. */
SETTING(uint32_t, refill_depth, IF_SET)

/* Its records */
ASKED(struct record_sizes, records,
      LOAD("--record", VALUE_SIZE, "bytes in each I/O (random 4k-32k, sequential 128k)"),
      .option.letters = {"-c"}, .option.parse = set_records, COMMON)
FITTED(uint32_t, record_min, STORED, .differs = DIFFERS_NEVER)
FITTED(uint32_t, record_max, STORED, .differs = DIFFERS_NEVER)
/* As -c takes them, where record_min and record_max do not say it all. */
FITTED(records_text, records, IF_SET, .differs = DIFFERS_NEVER)
FITTED(records_text, write_records, IF_SET)
SETTING(uint32_t, align, STORED, .differs = DIFFERS_IF_RANDOM, .called = "alignment",
        LOAD("--align", VALUE_SIZE, "align random I/Os to this, or to 'record' (4k)"),
        WITHIN(1, GIB), .option.parse = set_align)
/* Each size among the shares is its own alignment. */
SETTING(bool, align_record, IF_SET, .called = "--align record")
/* A range of lengths goes up byte by byte, and not in steps of the alignment. */
SETTING(bool, any_length, IF_SET)
/* Offsets are aligned from the range's start, not from the target's. */
SETTING(bool, align_to_range, IF_SET)

/* Their order */
/* Of a random test's I/Os, those that follow on from the one before. */
SETTING(double, sequential_pct, IF_SET, .needs = NEEDS_RANDOM, .called = "sequential_pct",
        LOAD("--random", VALUE_PERCENT, "PCT % of I/Os are random, the rest sequential (100)"),
        WITHIN(0, 100), .option.parse = set_random_share)
SETTING(double, zipf_theta, IF_SET, .needs = NEEDS_RANDOM,
        LOAD("--skew", VALUE_DECIMAL, "popular blocks, as zipf:1.2 or regions:80/5%:20/95%"),
        WITHIN(1, 10), .option.parse = set_skew, .option.placeholder = "LAW")
/* Any other law. */
SETTING(skew_text, skew, IF_SET, .needs = NEEDS_RANDOM, .called = "--skew")
SETTING(uint32_t, run_length, IF_SET, .needs = NEEDS_RANDOM,
        LOAD("--run-length", VALUE_COUNT, "each random offset starts a run of N I/Os in order"),
        WITHIN(1, MOST_RUN_LENGTH))
/* All of a run's I/Os have its first offset. */
SETTING(bool, run_in_place, IF_SET)
/* From the end of a sequential I/O to the start of the next: forward, or else back. */
SETTING(uint64_t, gap, IF_SET, .needs = NEEDS_SEQUENTIAL,
        LOAD("--gap", VALUE_SIZE, "skip this after each sequential I/O; -8k goes back"),
        WITHIN(0, MOST_GAP), .option.parse = set_gap)
SETTING(uint64_t, step_back, IF_SET, .needs = NEEDS_SEQUENTIAL, .option.kind = VALUE_SIZE,
        .called = "step back")
/* As in fio: a stream that goes back begins at offset 0, and takes a step from the range's end. */
SETTING(bool, steps_from_end, IF_SET)
/* An I/O waits for those of its worker that it overlaps, unless both are reads. */
SETTING(bool, serializes_overlap, IF_SET)
/* A random test visits every block once before it visits any again. */
SETTING(bool, each_once, IF_SET)
/* In a mix, reads follow on from reads and writes from writes. */
SETTING(bool, stream_per_op, IF_SET)
SETTING(uint64_t, seed, STORED, .differs = DIFFERS_NEVER)
/* Where a sequential stream takes up, counted within the stream. */
FITTED(uint64_t, first_record, IF_SET, .differs = DIFFERS_NEVER)

/* How much: the first limit that is reached ends it. With none, it runs for 5 s. */
SETTING(uint64_t, passes, IF_SET,
        LOAD("--passes", VALUE_COUNT, "cover the range N times, each block once a pass"),
        WITHIN(1, 1000000))
SETTING(uint64_t, count, IF_SET, .called = "count",
        LOAD("--count", VALUE_COUNT, "I/Os for each test, over all workers"),
        .option.letters = {"-n"}, .option.least = 1)
SETTING(uint64_t, time_ns, IF_SET, .called = "time",
        LOAD("--time", VALUE_DURATION, "time for each test (5s)"), .option.letters = {"-t"},
        WITHIN(NS_PER_MS, LONGEST_NS), COMMON)
/* Above 1: the count is in so many parts, and each ends as the job does. */
SETTING(uint64_t, loops, IF_SET)
/* From the phase's start to the job's. */
SETTING(uint64_t, delay_ns, IF_SET, .called = "delay", .option.kind = VALUE_DURATION)
/* It starts no sooner than the phase's earlier jobs of that number have ended. */
SETTING(uint32_t, follows, IF_SET, .differs = DIFFERS_NEVER)
SETTING(uint32_t, number, IF_SET, .differs = DIFFERS_NEVER)
/* An I/O error ends this job, and not the whole run. That still fails, once it is over. */
SETTING(bool, fails_alone, IF_SET, .differs = DIFFERS_NEVER)
/* When it is done, or only when it fails or misses its floor, the jobs in its end_scope stop too. */
SETTING(bool, ends_phase, IF_SET)
SETTING(bool, failure_ends_phase, IF_SET, .differs = DIFFERS_NEVER)
CHOICE(enum end_scope, end_scope, end_scope_names, IF_SET, .differs = DIFFERS_NEVER)
SETTING(uint32_t, group, IF_SET, .differs = DIFFERS_NEVER)
/* It is done when its target has no room for a write. */
SETTING(bool, until_full, IF_SET)
/* It stops when a worker does less than this a second, over a cycle: I/Os, or else bytes. */
PART("read_floor", floors[IO_READ], IF_SET, .differs = DIFFERS_NEVER)
PART("write_floor", floors[IO_WRITE], IF_SET, .differs = DIFFERS_NEVER)
PART("trim_floor", floors[IO_TRIM], IF_SET, .differs = DIFFERS_NEVER)
SETTING(bool, floor_in_bytes, IF_SET, .differs = DIFFERS_NEVER)
SETTING(uint64_t, floor_cycle_ns, IF_SET, .differs = DIFFERS_NEVER)
FITTED(uint64_t, stall_ns, STORED, .differs = DIFFERS_NEVER)
FITTED(uint64_t, flush_stall_ns, STORED, .differs = DIFFERS_NEVER)

/* Where */
ASKED(struct extent, offset,
      LOAD("--offset", VALUE_SIZE, "where the tested range starts, as 1g or 50% (0)"),
      .option.parse = set_extent)
ASKED(struct extent, size,
      LOAD("--size", VALUE_SIZE, "how much to test (all; in a directory, 1g)"),
      .option.letters = {"-s"}, .option.least = 1, .option.parse = set_extent, COMMON)
FITTED(uint64_t, offset, STORED, .differs = DIFFERS_IF_SAME_RANGE, .option.kind = VALUE_SIZE)
FITTED(uint64_t, size, STORED, .differs = DIFFERS_NEVER)
CHOICE(enum stream, stream, stream_names, STORED, .differs = DIFFERS_IF_SEQUENTIAL, .called = "stream",
       LOAD("--stream", VALUE_CHOICE, "how workers divide the range: shared, split or same"),
       .option.placeholder = "MODE")

/* By what way */
/* ENGINE_AUTO until engines_choose() has found one that works. */
CHOICE(enum engine_kind, engine, engine_names, STORED, .differs = DIFFERS_NEVER,
       LOAD("--engine", VALUE_CHOICE, "the I/O engine: auto, sync, uring, aio, nvme or null"))
/* The most I/Os in one call; 0: as many as cause no merges. */
SETTING(uint32_t, submit_batch, IF_SET)
/* Each latency is also kept in two parts: until its I/O was submitted, and from then on. */
SETTING(bool, times_submission, IF_SET, .differs = DIFFERS_NEVER)
/* The observer is told of each I/O. */
SETTING(bool, logs_each_io, IF_SET, .differs = DIFFERS_NEVER)
/* Of its buffers: on huge ones, a long record needs fewer requests. */
CHOICE(enum pages, pages, pages_names, IF_SET)
SETTING(bool, cached, STORED, LOAD("--cached", VALUE_NONE, "go through the page cache"))
CHOICE(enum advice, advice, advice_names, IF_SET)
/* Of its range: first, and if it is cached and not paced, after each pass. */
SETTING(bool, drop_cache, IF_SET)
ASKED(enum fill, fill, LOAD("--prefill", VALUE_NONE, "write the range once before measuring"),
      .option.parse = set_prefill)
FITTED(bool, prefill, IF_SET, .called = "--prefill")
ASKED(bool, trim_first, LOAD("--trim-first", VALUE_NONE, "discard the range before the first load"))
SETTING(bool, file_per_worker, IF_SET,
        OPTION(GROUP_LOAD, FOR_NO_OTHERS, "--file-per-worker", VALUE_NONE,
               "in a directory, a scratch file for each worker"))
SETTING(uint32_t, file_count, IF_SET,
        OPTION(GROUP_LOAD, FOR_NO_OTHERS, "--file-count", VALUE_COUNT,
               "in a directory, spread the range over N scratch files"),
        WITHIN(1, MOST_LOAD_FILES))
CHOICE(enum file_service, file_service, file_service_names, IF_SET)
/* Of a skewed service: its theta, power or deviation, and where among the files it peaks, 0 to 1. */
SETTING(double, file_skew, IF_SET)
SETTING(double, file_center, IF_SET)
/* I/Os in each of a file's turns. */
SETTING(uint32_t, file_run, IF_SET)
/* So many files take turns; the next joins them when one is done. */
SETTING(uint32_t, open_files, IF_SET)
SETTING(double, compressible_pct, IF_SET, .needs = NEEDS_WRITES,
        LOAD("--compressible", VALUE_PERCENT, "that share of the written data is zeros"),
        WITHIN(0, 100))
/* What it writes in place of stamped data, or of the zeros; or what all that it reads must be. */
SETTING(pattern_text, data_pattern, IF_SET)
/* That share of its writes repeat the last new record, or else one of a working set. */
SETTING(double, duplicate_pct, IF_SET, .needs = NEEDS_WRITES)
SETTING(uint64_t, duplicate_set_bytes, IF_SET, .needs = NEEDS_WRITES)
/* So many loads draw on one set. */
SETTING(uint32_t, duplicate_writers, IF_SET, .needs = NEEDS_WRITES)
SETTING(bool, verify, IF_SET, .called = "verify",
        LOAD("--verify", VALUE_NONE, "check each read, and at the end all that was written"), COMMON)
/* Each worker reads its writes back after every so many. Those reads count in the figures. */
SETTING(uint32_t, verify_backlog, IF_SET)
/* The same after each pass, while there is time; and how long that takes is kept. */
SETTING(bool, verify_each_pass, IF_SET)
/* It reads only what a mix with this share of reads, and the same seed, wrote. */
SETTING(uint32_t, retraced_read_pct, IF_SET)
CHOICE(enum write_sync, write_sync, write_sync_names, IF_SET, .needs = NEEDS_WRITES, .called = "write_sync",
       LOAD("--dsync", VALUE_NONE, "each write is durable when it returns"))
/* 1 << op for each operation whose I/O errors are counted and passed over. */
SETTING(uint32_t, tolerated, IF_SET)
/* Which errors those are, if not the medium's. Trims count as writes. */
SETTING(errors_text, read_errors, IF_SET)
SETTING(errors_text, write_errors, IF_SET)
SETTING(bool, poll, IF_SET, LOAD("--poll", VALUE_NONE, "poll for completions, where the device can"))
SETTING(cpus_text, cpus, IF_SET,
        LOAD("--cpus", VALUE_TEXT, "pin the workers in turn to these: 0,2,4-7"),
        .option.parse = set_cpus, .option.placeholder = "LIST")
/* "all", or a list as of processors. */
SETTING(nodes_text, numa_cpu_nodes, IF_SET)
CHOICE(enum memory_policy, numa_mem_policy, memory_policy_names, IF_SET)
SETTING(nodes_text, numa_mem_nodes, IF_SET)
/* What each worker adds to its nice value. */
SETTING(double, nice, IF_SET)
CHOICE(enum io_class, io_class, io_class_names, IF_SET,
       LOAD("--io-priority", VALUE_TEXT, "realtime or best-effort, as in realtime:0; or idle"),
       .option.parse = set_io_priority, .option.placeholder = "CLASS")
SETTING(uint32_t, io_level, IF_SET, .called = "level of --io-priority")
SETTING(priority_shares_text, priority_shares, IF_SET)
SETTING(cgroup_name, cgroup, IF_SET,
        LOAD("--cgroup", VALUE_TEXT, "run the workers in this cgroup, made if need be"),
        .option.parse = set_cgroup, .option.placeholder = "NAME")
SETTING(uint32_t, cgroup_weight, IF_SET)
/* A cgroup that was made for it stays. */
SETTING(bool, keeps_cgroup, IF_SET, .differs = DIFFERS_NEVER)
ASKED(load_name, name, SEVERAL("--name", VALUE_TEXT, "the load's name in reports"))
ASKED(const char *, on,
      SEVERAL("--on", VALUE_TEXT, "run this load there, not on the command's targets"),
      .option.most = PATH_LIMIT - 1, .option.placeholder = "TARGET")

/* Its pace */
SETTING(uint64_t, warmup_ns, IF_SET, .called = "warm-up",
        MEASURING("--warmup", VALUE_DURATION, "first run each test this long, unmeasured"),
        WITHIN(0, LONGEST_NS))
/* Over all workers; 0: as fast as possible. */
SETTING(double, rate, IF_SET, MEASURING("--rate", VALUE_IOPS, "start this many I/Os a second"),
        WITHIN(1, BILLION))
/* Beside a rate, the slower holds. */
ASKED(uint64_t, max_rate,
      MEASURING("--max-rate", VALUE_BYTE_RATE, "move at most this many bytes a second"),
      .option.least = KIB)
/* A capped mix may pace each by itself; `rate` is their sum. */
PART("read_rate", op_rates[IO_READ], IF_SET)
PART("write_rate", op_rates[IO_WRITE], IF_SET)
CHOICE(enum arrivals, arrivals, arrivals_names, IF_SET,
       MEASURING("--arrivals", VALUE_CHOICE, "how a rate's I/Os are spaced: even or poisson"),
       .option.placeholder = "WAY")
/* The rate is only a ceiling, so latency counts from submission. */
SETTING(bool, capped, IF_SET)
/* After so many I/Os, each worker lets its queue drain and pauses. */
SETTING(uint64_t, think_ns, IF_SET, .called = "think time", .option.kind = VALUE_DURATION)
SETTING(uint32_t, think_every, IF_SET)
/* A phase's jobs of one flow share their I/Os by weight. One that is ahead sleeps or yields. */
SETTING(uint32_t, flow_weight, IF_SET)
SETTING(uint32_t, flow, IF_SET)
SETTING(uint64_t, flow_sleep_ns, IF_SET, .called = "sleep in its flow", .option.kind = VALUE_DURATION)

/* Its flushes */
SETTING(uint32_t, sync_every, IF_SET, .needs = NEEDS_WRITES,
        MEASURING("--sync", VALUE_COUNT, "each worker flushes after every N writes"),
        WITHIN(1, BILLION), COMMON)
/* A flush is fsync(), not fdatasync(). */
SETTING(bool, flush_metadata, IF_SET)
/* Under a sync_every of 1, a write's latency leaves out its flush. */
SETTING(bool, flush_apart, IF_SET)
/* Reads are followed by flushes too, from each flush until the next write, as in fio. */
SETTING(bool, flush_after_reads, IF_SET)
/* No flush ends the job. */
SETTING(bool, unflushed, IF_SET)

/* What is promised of it */
ASKED(double, min_iops,
      PROMISE("--min-iops", VALUE_IOPS, "exit 1 below this many I/Os a second, as 16k"),
      WITHIN(1, 1000 * BILLION))
ASKED(uint64_t, min_rate,
      PROMISE("--min-rate", VALUE_BYTE_RATE, "exit 1 below this throughput, as 125MB/s"),
      .option.least = 1)
ASKED(uint64_t, max_p99_ns,
      PROMISE("--max-p99", VALUE_DURATION, "exit 1 if the 99th percentile of latency is longer"),
      .option.least = 1)

#undef SETTING
#undef CHOICE
#undef PART
#undef ASKED
#undef FITTED
