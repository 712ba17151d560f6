/* powercut's options, and the choice between its two commands. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/encoding.h"
#include "cmd/command.h"
#include "cmd/powercut/powercut.h"
#include "cmd/powercut/show/durability_view.h"
#include "platform/files/files.h"
#include "platform/platform.h"

#define RECEIPTS_LIMIT (256 * MIB)

static bool check_target(const struct request *request, struct error *error)
{
    const char *path = request->targets.items[0];
    struct stat node;
    char instead[256];
    if (request->targets.count > 1)
        return FAIL(error, ERROR_USAGE, "powercut takes one target; start one for each disk");
    if (stat(path, &node) == 0 &&
        (S_ISDIR(node.st_mode) ||
         (node_is_device(&node) &&
          platform_device_kind(&node, instead, sizeof instead) == TARGET_NULL)))
        return FAIL(error, ERROR_USAGE,
                    "powercut needs a disk or a file, since nothing written to %s would be there "
                    "to check; make a file with truncate -s 1g",
                    path);
    return !request->read_only || powercut_options_of(request)->check ||
           FAIL(error, ERROR_USAGE, "--read-only forbids powercut's writes; --check only reads");
}

static bool read_receipts(const char *path, struct receipts *receipts, message_list *notes,
                          struct error *error)
{
    struct buffer bytes = {0}, text = {0};
    bool ok = file_read(path, RECEIPTS_LIMIT, &bytes, error);
    if (ok) {
        ok = text_from_bytes(bytes.data, bytes.length, &text, error) &&
             receipts_parse(&text, receipts, error);
        if (!ok)
            error_prefix(error, "cannot use %s: ", path);
    }
    if (ok && !receipts->headed)
        message_add(notes, "%s holds no receipts, so the disk was checked without them.", path);
    if (ok && receipts->damaged_gaps > 0)
        message_add(notes, "Damaged places in %s were passed over: %" PRIu64 ", of %s in all.",
                    path, receipts->damaged_gaps, size_label(receipts->damaged_bytes).text);
    buffer_free(&bytes);
    buffer_free(&text);
    return ok;
}

static bool command_powercut(const struct request *request, const struct observer *observer,
                             struct document *document, struct error *error)
{
    if (!check_target(request, error))
        return false;
    if (!powercut_options_of(request)->check)
        return powercut_write(request, observer, document, error);
    struct receipts receipts = {0};
    bool ok = (!powercut_options_of(request)->receipts ||
               read_receipts(powercut_options_of(request)->receipts, &receipts, &document->notes,
                             error)) &&
              powercut_check(request, &receipts, observer, document, error);
    free(receipts.list.items);
    return ok;
}

static void after_parsing(struct request *request)
{
    static const char *const of_writing[] = {"-s", "-p", "-c", "-t", "--dsync", "--cached", NULL};
    const struct powercut_options *options = powercut_options_of(request);
    file_uses_add(&request->files, options->check ? FILE_INPUT : FILE_OUTPUT, "--receipts",
                  options->receipts);
    /* No error, since people repeat a command line with one word changed. */
    if (options->check)
        request_note_unused(request, of_writing,
                            "--check takes the range and the load from the run that wrote");
}

/* clang-format off */
#define AT(name) MEMBER(struct powercut_options, name)
static const struct option options[] = {
    {"--receipts", .kind = VALUE_FILE, "log finished writes to another disk; - for a pipe",
     AT(receipts), .most = PATH_LIMIT - 1, .group = GROUP_COMMAND},
    {"--check", .help = "after the cut, say what survived", AT(check), .group = GROUP_COMMAND},
    {0},
};
/* clang-format on */

static const struct option_use uses[] = {
    {"--record", "bytes in each write: a power of two (64k)"},
    {"--time", "stop after this, if the power is still on"},
    {"--size", "how much to test (1g)"},
    {.name = "--workers"},
    {.name = "--offset"},
    {"--engine", "the I/O engine: auto, sync, uring, aio or nvme"},
    {.name = "--cached"},
    {.name = "--dsync"},
    {.name = "--stall"},
    {.name = "--overwrite"},
    {.name = "--guard"},
    {.name = "--read-only"},
    {.name = "--dry-run"},
    {.name = "--id"},
    {0},
};

const struct command powercut_command = {
    .name = "powercut",
    .operands = "TARGET",
    .summary = "do flushed writes survive a power cut?",
    .examples = "  rawio powercut /dev/sdb --receipts - | ssh laptop 'cat >sdb.receipts'\n"
                "  rawio powercut --check /dev/sdb --receipts sdb.receipts\n",
    .run = command_powercut,
    .views = {&durability_view},
    .uses = uses,
    .options = options,
    .options_size = sizeof(struct powercut_options),
    .heading = "Power cuts",
    .after_parsing = after_parsing,
};
