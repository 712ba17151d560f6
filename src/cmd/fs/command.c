/* fs. */
#include "cmd/command.h"
#include "cmd/fs/fs.h"
#include "cmd/fs/options.h"
#include "cmd/fs/show/fs_runs.h"
#include "import/saved_results.h"

static bool command_fs(const struct request *request, const struct observer *observer,
                       struct document *document, struct error *error)
{
    struct document raw = {0};
    if (fs_options_of(request)->raw_result &&
        !load_document(fs_options_of(request)->raw_result, &raw, error))
        return false;
    bool ok = fs_measure(request, fs_options_of(request)->raw_result ? &raw : NULL, observer,
                         document, error);
    document_free(&raw);
    return ok;
}

static void name_files(struct request *request)
{
    file_uses_add(&request->files, FILE_INPUT, "--raw", fs_options_of(request)->raw_result);
}

static const char *const per_char_ways[] = {"stdio", "syscall", NULL};

/* clang-format off */
#define AT(name) MEMBER(struct fs_options, name)
static const struct option options[] = {
    {"--files", .kind = VALUE_TEXT, "small files: NUM[:MAX[:MIN[:DIRS]]]", AT(files), .most = 128,
     .placeholder = "SPEC", .group = GROUP_COMMAND},
    {"--per-char", .kind = VALUE_CHOICE, "per-character tests by stdio or syscall", AT(per_char),
     .choices = per_char_ways, .placeholder = "WAY", .group = GROUP_COMMAND},
    {"--raw", .kind = VALUE_FILE, "a saved raw result to set the figures beside", AT(raw_result),
     .most = PATH_LIMIT - 1, .group = GROUP_COMMAND},
    {0},
};
/* clang-format on */

static const struct option_use uses[] = {
    {"--workers", "worker processes, which share the work (1)"},
    {"--record", "bytes in each chunk of the big file (8k)"},
    {"--count", "how many seeks (8192)"},
    {"--time", "repeat each test until it has run this long (500ms)"},
    {"--size", "the size of the big file (1g)"},
    {.name = "--seed"},
    {.name = "--repeat"},
    {.name = "--stall"},
    {.name = "--read-only"},
    {.name = "--dry-run"},
    {.name = "--start-at"},
    {.name = "--meet"},
    {.name = "--id"},
    {0},
};

const struct command fs_command = {
    .name = "fs",
    .operands = "DIR...",
    .summary = "the Bonnie and Bonnie++ file-system tests",
    .examples = "  rawio fs -s 4g /mnt/data\n",
    .run = command_fs,
    .views = {&fs_view},
    .operand_kind = OPERAND_DIRECTORY,
    .uses = uses,
    .options = options,
    .options_size = sizeof(struct fs_options),
    .heading = "File systems",
    .after_parsing = name_files,
};
