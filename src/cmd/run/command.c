/* The plain run, which is not named on the command line. */
#include "cmd/command.h"
#include "cmd/run/measure.h"
#include "cmd/run/options.h"

/* clang-format off */
#define AT(name) MEMBER(struct run_options, name)
static const struct option options[] = {
    {"--alone", .help = "also measure each load and target by itself", AT(alone),
     .group = GROUP_SEVERAL, .needs_profile = true},
    {"--tolerance", .kind = VALUE_PERCENT, "let those three limits be missed by this much (0)",
     AT(tolerance_pct), .most = 99, .group = GROUP_MEASURING, .needs_profile = true},
    {"--steady", .help = "run rounds until the speed is steady", AT(steady),
     .group = GROUP_MEASURING, .needs_profile = true},
    {0},
};
/* clang-format on */

static const struct option_use uses[] = {
    {.name = "--profile"},
    {.name = "--file-per-worker"},
    {.name = "--file-count"},
    {.name = "--together"},
    {.name = "--repeat"},
    {.name = "--min-iops"},
    {.name = "--min-rate"},
    {.name = "--max-p99"},
    {.name = "--start-at"},
    {.name = "--slice"},
    {.name = "--meet"},
    {.name = "--completion"},
    {0},
};

const struct command run_command = {
    .name = "run",
    .operands = "TARGET...",
    .summary = "measure each target in turn",
    .examples = "  rawio -a .                        all four tests, on a scratch file here\n"
                "  rawio -RR -SR /dev/sdb            read tests: safe on any disk\n"
                "  rawio -RR -c 4k -q 32 /dev/sdb    peak IOPS\n"
                "  rawio -RW -c 8k -p 1 --sync 1 .   a database's commit latency\n"
                "  rawio --profile etcd .            is this directory fast enough for etcd?\n",
    .run = measure,
    .runs_loads = true,
    .uses = uses,
    .options = options,
    .options_size = sizeof(struct run_options),
};
