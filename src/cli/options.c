#include "cli/options.h"

#include "base/units.h"
#include "cli/launcher.h"
#include "cli/load_options.h"
#include "cli/values.h"
#include "compat/bonnie/bonnie_command.h"
#include "compat/fio/fio_command.h"
#include "load/verify/write_history.h"
#include "model/accept_state.h"
#include "model/profile.h"
#include "suite/measure/measure.h"

/* clang-format off */
const struct command commands[] = {
    {"run", FOR_RUN, "TARGET...", "measure each target in turn",
     "  rawio -a .                        all four tests, on a scratch file here\n"
     "  rawio -RR -SR /dev/sdb            read tests: safe on any disk\n"
     "  rawio -RR -c 4k -q 32 /dev/sdb    peak IOPS\n"
     "  rawio -RW -c 8k -p 1 --sync 1 .   a database's commit latency\n"
     "  rawio --profile etcd .            is this directory fast enough for etcd?\n", measure},
    {"compare", FOR_COMPARE, "TARGET|RESULT...", "which is faster, by how much, how surely",
     "  rawio compare -RR -SR /dev/md0 /dev/md1\n"
     "  rawio compare --fail-if-slower before.json after.json\n", command_compare},
    {"sweep", FOR_SWEEP, "TARGET...", "curves over record size, workers or depth",
     "  rawio sweep -RR -c 4k -p 1 -q 1,4,16,64 /dev/sdb\n"
     "  rawio sweep -RR -c 4k --max-p99 2ms /dev/sdb\n", command_sweep},
    {"accept", FOR_ACCEPT, "TARGET...", "is this disk fit for service?",
     "  rawio accept /dev/sdb /dev/sdc -o disks.html\n"
     "  rawio accept --read-only /dev/sdb\n", command_accept},
    {"verify", FOR_VERIFY, "TARGET...", "read back what an earlier accept left",
     "  rawio verify /dev/sdb\n", command_verify},
    {"powercut", FOR_POWERCUT, "TARGET", "do flushed writes survive a power cut?",
     "  rawio powercut /dev/sdb --receipts - | ssh laptop 'cat >sdb.receipts'\n"
     "  rawio powercut --check /dev/sdb --receipts sdb.receipts\n", command_powercut},
    {"fs", FOR_FS, "DIR...", "the Bonnie and Bonnie++ file-system tests",
     "  rawio fs -s 4g /mnt/data\n", command_fs},
    {"bonnie", 0, "ARGS", "the same, with Bonnie's flags and output", NULL, command_bonnie},
    {"bonnie++", 0, "ARGS", "the same, with Bonnie++'s flags and output", NULL, command_bonniepp},
    {"fio", 0, "ARGS", "run fio's jobs, with its flags and output", NULL, command_fio},
    {"report", FOR_REPORT, "FILE...", "show saved results, in any format",
     "  rawio report before.json after.json -o page.html\n", command_report},
    {"info", FOR_INFO, "[TARGET...]", "what is on a disk, and is it in use?",
     "  rawio info\n"
     "  rawio info /dev/sdb\n", command_info},
    {0},
};

static const char *const side_names[] = {"auto", "file", "id", NULL};
static const char *const formats[] = {"text", "classic", "json", "csv", "html", NULL};
static const char *const per_char_ways[] = {"stdio", "syscall", NULL};
static const char *const shells[] = {"bash", "zsh", "fish", NULL};

#define TESTING (FOR_RUN | FOR_COMPARE | FOR_SWEEP)
#define WRITING (TESTING | FOR_ACCEPT)
#define RAW (WRITING | FOR_VERIFY)
#define ALL (RAW | FOR_POWERCUT | FOR_FS | FOR_REPORT | FOR_INFO)
#define AT(member) offsetof(struct request, member)
#define LONGEST (UINT64_C(366) * 86400 * NS_PER_S)
#define BILLION UINT64_C(1000000000)

const struct option options[] = {
    {"--random-read", {"-RR", "-R"}, .commands = TESTING, "random read, varying length",
     add_test, .least = TEST_RR, TEST_RR, .heading = "Tests, in the order given (default -RR -SR)", .is_common = true},
    {"--sequential-read", {"-SR", "-r"}, .commands = TESTING, "sequential read, constant length",
     add_test, .least = TEST_SR, TEST_SR, .is_common = true},
    {"--random-write", {"-RW", "-W"}, .commands = TESTING, "random write, varying length",
     add_test, .least = TEST_RW, TEST_RW, .is_common = true},
    {"--sequential-write", {"-SW", "-w"}, .commands = TESTING, "sequential write, constant length",
     add_test, .least = TEST_SW, TEST_SW, .is_common = true},
    {"--mix", .value = "PCT", TESTING, "random, PCT % reads and the rest writes", .parse = add_mix, .is_common = true},
    {"--all", {"-a"}, .commands = TESTING, "RR, SR, RW and SW", add_test, .least = TEST_RR, TEST_SW, .is_common = true},
    {"--profile", .value = "NAME", FOR_RUN | FOR_COMPARE, "built-in tests for one question; 'list' shows them",
     set_string, AT(profile), .most = 64, .choices = profile_names, .is_common = true},

    {"--workers", {"-p"}, "N", RAW | FOR_POWERCUT | FOR_FS, "worker processes (8)",
     set_workers, AT(load.workers), .least = 1, MOST_WORKERS, .heading = "The load", .is_common = true},
    {"--depth", {"-q"}, "N", RAW, "I/Os in flight for each worker (1)",
     set_depths, AT(load.depth), .least = 1, MOST_DEPTH, .is_common = true},
    {"--record", {"-c"}, "SIZE", RAW | FOR_POWERCUT | FOR_FS, "bytes in each I/O (random 4k-32k, sequential 128k)",
     set_records, .field = AT(load.records), .is_common = true},
    {"--align", .value = "SIZE", WRITING, "align random I/Os to this, or to 'record' (4k)",
     set_align, AT(load.align), .least = 1, GIB},
    {"--random", .value = "PCT", TESTING, "PCT % of I/Os are random, the rest sequential (100)",
     set_random_share, AT(load.sequential_pct), .most = 100},
    {"--skew", .value = "zipf:THETA", TESTING, "make some blocks popular, as zipf:1.2 does",
     set_skew, AT(load.zipf_theta), .least = 1, 10},
    {"--passes", .value = "N", WRITING, "cover the range N times, each block once a pass",
     set_count, AT(load.passes), .least = 1, 1000000},
    {"--count", {"-n"}, "N", WRITING | FOR_FS, "I/Os for each test, over all workers",
     set_count, AT(load.count), .least = 1},
    {"--time", {"-t"}, "TIME", WRITING | FOR_POWERCUT | FOR_FS, "time for each test (5s)",
     set_duration, AT(load.time_ns), .least = NS_PER_MS, LONGEST, .is_common = true},
    {"--offset", .value = "SIZE", RAW | FOR_POWERCUT, "where the tested range starts, as 1g or 50% (0)", set_extent, .field = AT(load.offset)},
    {"--size", {"-s"}, "SIZE", RAW | FOR_POWERCUT | FOR_FS, "how much to test (all; in a directory, 1g)",
     set_extent, AT(load.size), .least = 1, .is_common = true},
    {"--stream", .value = "MODE", WRITING, "how workers divide the range: shared, split or same",
     set_choice, AT(load.stream), .choices = stream_names},
    {"--engine", .value = "NAME", RAW | FOR_POWERCUT, "how to submit I/O: auto, sync, uring, aio or nvme",
     set_choice, AT(load.engine), .choices = engine_names},
    {"--cached", .commands = TESTING | FOR_POWERCUT, "go through the page cache", set_flag, .field = AT(load.cached)},
    {"--prefill", .commands = TESTING, "write the range once before measuring", ask_for_prefill, .field = AT(load.fill)},
    {"--trim-first", .commands = TESTING, "discard the range before the first load", set_flag, .field = AT(load.trim_first)},
    {"--file-per-worker", .commands = FOR_RUN | FOR_COMPARE, "in a directory, a scratch file for each worker",
     set_flag, .field = AT(load.file_per_worker)},
    {"--compressible", .value = "PCT", TESTING, "that share of the written data is zeros",
     set_decimal, AT(load.compressible_pct), .most = 100},
    {"--verify", .commands = TESTING, "check each read, and at the end all that was written",
     set_flag, .field = AT(load.verify), .is_common = true},
    {"--verify-memory", .value = "SIZE", TESTING, "the most memory that --verify may use (1g)",
     set_size, AT(verify_memory), .least = 16 * KIB, HISTORY_MOST_BYTES},
    {"--dsync", .commands = TESTING | FOR_POWERCUT, "each write is durable when it returns", set_dsync, .field = AT(load.write_sync)},
    {"--poll", .commands = TESTING, "poll for completions, where the device can", set_flag, .field = AT(load.poll)},
    {"--cpus", .value = "LIST", TESTING, "pin the workers in turn to these: 0,2,4-7",
     set_cpus, AT(load.cpus), .most = sizeof MEMBER_OF(struct job, cpus) - 1},
    {"--seed", .value = "N", WRITING | FOR_FS, "repeat a run's offsets and lengths", set_seed, .field = AT(seed)},

    {"--and", .commands = TESTING, "begin another load, to run at the same time",
     begin_next_load, .least = 1, .heading = "Several loads and targets"},
    {"--then", .commands = TESTING, "begin another load, to run afterwards", .parse = begin_next_load},
    {"--name", .value = "NAME", TESTING, "the load's name in reports",
     set_name, AT(load.name), .most = LOAD_NAME_LIMIT - 1},
    {"--on", .value = "TARGET", TESTING, "run this load there, not on the command's targets",
     set_string, AT(load.on), .most = PATH_LIMIT - 1},
    {"--jobs", .value = "FILE", TESTING, "take the loads from a fio job file", name_job_file, .field = AT(load)},
    {"--together", .commands = FOR_RUN, "all targets at once, with a total", set_flag, .field = AT(together)},
    {"--alone", .commands = FOR_RUN, "also measure each load and target by itself", set_flag, .field = AT(alone)},

    {"--warmup", .value = "TIME", TESTING, "first run each test this long, unmeasured",
     set_duration, AT(load.warmup_ns), .most = LONGEST, .heading = "Measuring well"},
    {"--repeat", .value = "N", FOR_RUN | FOR_FS, "N runs, with their spread and 95% interval",
     set_count, AT(repeat), .least = 1, 10000},
    {"--steady", .commands = FOR_RUN, "run rounds until the speed is steady", set_flag, .field = AT(steady)},
    {"--rate", .value = "IOPS", TESTING, "start this many I/Os a second",
     set_decimal, AT(load.rate), .least = 1, BILLION},
    {"--max-rate", .value = "RATE", RAW, "move at most this many bytes a second",
     set_size, AT(load.max_rate), .least = KIB},
    {"--arrivals", .value = "WAY", TESTING, "how a rate's I/Os are spaced: even or poisson",
     set_choice, AT(load.arrivals), .choices = arrivals_names},
    {"--sync", .value = "N", TESTING, "each worker flushes after every N writes",
     set_count, AT(load.sync_every), .least = 1, BILLION, .is_common = true},
    {"--min-iops", .value = "IOPS", FOR_RUN, "exit 1 below this many I/Os a second, as 16k",
     set_decimal, AT(load.min_iops), .least = 1, 1000 * BILLION},
    {"--min-rate", .value = "RATE", FOR_RUN | FOR_ACCEPT, "exit 1 below this throughput, as 125MB/s",
     set_size, AT(load.min_rate), .least = 1},
    {"--max-p99", .value = "TIME", FOR_RUN | FOR_SWEEP, "exit 1 if the 99th percentile of latency is longer",
     set_duration, AT(load.max_p99_ns), .least = 1},
    {"--tolerance", .value = "PCT", FOR_RUN, "let those three limits be missed by this much (0)",
     set_decimal, AT(tolerance_pct), .most = 99},
    {"--stall", .value = "TIME", RAW | FOR_POWERCUT | FOR_FS | FOR_INFO, "give up on an I/O after this (60s; a flush, 5m)",
     set_duration, AT(stall_ns), .least = NS_PER_MS, LONGEST},

    {"--overwrite", .value = "SERIAL", WRITING | FOR_POWERCUT, "allow destroying data; with SERIAL, on that disk only",
     set_overwrite, AT(overwrite_serials), .most = 256, .value_is_optional = true, .heading = "Safety", .is_common = true},
    {"--guard", .value = "HOW", WRITING | FOR_POWERCUT, "what to read before writing: auto, full or samples",
     set_choice, AT(guard), .choices = guard_reading_names},
    {"--read-only", .commands = RAW | FOR_POWERCUT | FOR_FS, "refuse to write anything", set_flag, .field = AT(read_only), .is_common = true},
    {"--dry-run", .commands = RAW | FOR_POWERCUT | FOR_FS, "only say what would be read and written", set_flag, .field = AT(dry_run), .is_common = true},

    {"--rounds", .value = "N", FOR_COMPARE, "rounds for each test (10)",
     set_count, AT(rounds), .least = 2, 10000, .heading = "Comparing"},
    {"--margin", .value = "PCT", FOR_COMPARE, "a difference too small to matter (2)",
     set_decimal, AT(margin_pct), .most = 99},
    {"--by", .value = "WHAT", FOR_COMPARE, "the sides of saved results: each file, or each id",
     set_choice, AT(by), .choices = side_names},
    {"--fail-if-slower", .commands = FOR_COMPARE, "exit 1 if any is slower than the first",
     set_flag, .field = AT(fail_if_slower)},

    {"--quick", .commands = FOR_ACCEPT, "write and check samples only",
     set_flag, AT(quick), .heading = "Accepting"},
    {"--state", .value = "DIR", FOR_ACCEPT, "where unfinished runs are kept",
     set_string, AT(state_directory), .most = PATH_LIMIT - 128},
    {"--restart", .commands = FOR_ACCEPT, "drop the unfinished run and begin again", set_flag, .field = AT(restart)},
    {"--status", .commands = FOR_ACCEPT, "list unfinished runs", set_flag, .field = AT(status)},
    {"--max-latency", .value = "TIME", FOR_ACCEPT | FOR_VERIFY, "a slower I/O fails the disk",
     set_duration, AT(max_latency_ns), .least = 1},
    {"--self-test", .value = "KIND", FOR_ACCEPT, "run the disk's short or long test, before and after",
     set_choice, AT(self_test), .choices = self_test_kind_names},
    {"--smart-device", .value = "TYPE", FOR_ACCEPT | FOR_VERIFY, "smartctl's -d, as sat or megaraid,3",
     set_string, AT(smart_device), .most = SMART_DEVICE_LIMIT - 1},
    {"--max-temperature", .value = "C", FOR_ACCEPT | FOR_VERIFY, "pause while the disk is hotter",
     set_decimal, AT(max_temperature_c), .least = 10, 150},
    {"--fail-on", .value = "CODES", FOR_ACCEPT, "these warnings fail the disk; or 'any'",
     set_string, AT(fail_on), .most = FAIL_ON_LIMIT - 1},
    {"--finish", .value = "HOW", FOR_ACCEPT, "what to do with a good disk: keep, zero or trim",
     set_string, AT(finish), .most = 16, .choices = finish_names},
    {"--bad-blocks", .value = "FILE", FOR_ACCEPT | FOR_VERIFY, "save a list that mke2fs -l takes",
     set_string, AT(bad_blocks), .most = PATH_LIMIT - 1},
    {"--block-size", .value = "SIZE", FOR_ACCEPT | FOR_VERIFY, "the block size of that list (4k)",
     set_size, AT(block_size), .least = KIB, 64 * KIB},

    {"--receipts", .value = "FILE", FOR_POWERCUT, "log finished writes to another disk; - for a pipe",
     set_string, AT(receipts), .most = PATH_LIMIT - 1, .heading = "Power cuts"},
    {"--check", .commands = FOR_POWERCUT, "after the cut, say what survived", set_flag, .field = AT(check)},

    {"--files", .value = "SPEC", FOR_FS, "small files: NUM[:MAX[:MIN[:DIRS]]]",
     set_string, AT(files), .most = 128, .heading = "File systems"},
    {"--per-char", .value = "WAY", FOR_FS, "per-character tests by stdio or syscall",
     set_choice, AT(per_char), .choices = per_char_ways},
    {"--raw", .value = "FILE", FOR_FS, "a saved raw result to set the figures beside",
     set_string, AT(raw_result), .most = PATH_LIMIT - 1},

    {"--start-at", .value = "WHEN", FOR_RUN | FOR_FS, "start at Unix seconds, 14:30 or +10s",
     set_start_at, .heading = "Several hosts"},
    {"--slice", .value = "I/N", FOR_RUN, "test part I of N; 'rank' asks mpirun or srun", .parse = set_slice},
    {"--meet", .value = "DIR", FOR_RUN | FOR_FS, "hosts wait for each other here before each test",
     set_string, AT(meet), .most = PATH_LIMIT - 128},
    {"--sum", .commands = FOR_REPORT, "add up one run's results from several hosts", set_flag, .field = AT(sum)},

    {"--id", {"-I"}, "NAME", ALL & ~(unsigned)(FOR_INFO | FOR_REPORT), "a name for each target, in order",
     add_string, AT(ids), .most = ID_LIMIT - 1, .heading = "Output"},
    {"--format", .value = "FORMAT", ALL, "text, classic, json, csv or html", set_choice, AT(format), .choices = formats, .is_common = true},
    {"--columns", .value = "LIST", TESTING | FOR_REPORT, "the table's figures: mib_per_s,iops,p50,p999,max",
     set_columns, .field = AT(columns)},
    {"--output", {"-o"}, "FILE", ALL, "also save as .txt, .json, .csv or .html",
     add_string, AT(outputs), .most = PATH_LIMIT - 1, .is_common = true},
    {"--log", .value = "FILE", TESTING, "log each interval to a .csv or .jsonl file, or to -",
     set_string, AT(log), .most = PATH_LIMIT - 1},
    {"--interval", .value = "TIME", TESTING, "the length of the log's intervals (1s)",
     set_duration, AT(interval_ns), .least = 10 * NS_PER_MS, LONGEST},
    {"--only", .value = "ID", FOR_REPORT, "show only that target's part; may be repeated", add_string, AT(only), .most = ID_LIMIT - 1},
    {"--verbose", {"-v"}, .commands = ALL, "show more", set_flag, .field = AT(verbose), .is_common = true},
    {"--quiet", .commands = ALL, "show no progress", set_flag, .field = AT(quiet)},
    {"--help", {"-h"}, .commands = ALL, "show this help", set_flag, .field = AT(help)},
    {"--version", .commands = ALL, "show the version", set_flag, .field = AT(version)},
    {"--completion", .value = "SHELL", FOR_RUN, "print completions for bash, zsh or fish",
     set_string, AT(completion), .most = 16, .choices = shells},
    {0},
};
/* clang-format on */
