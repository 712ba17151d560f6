#include <inttypes.h>
#include <stdlib.h>

#include "base/encoding.h"
#include "cli/commands/commands.h"
#include "platform/files/files.h"
#include "platform/platform.h"
#include "suite/powercut/powercut.h"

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
    return !request->read_only || request->check ||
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
    if (ok && receipts->damaged_places > 0)
        message_add(notes, "Damaged places in %s were passed over: %" PRIu64 ", of %s in all.",
                    path, receipts->damaged_places, size_label(receipts->damaged_bytes).text);
    buffer_free(&bytes);
    buffer_free(&text);
    return ok;
}

bool command_powercut(const struct request *request, const struct observer *observer,
                      struct document *document, struct error *error)
{
    if (!check_target(request, error))
        return false;
    if (!request->check)
        return powercut_write(request, observer, document, error);
    struct receipts receipts = {0};
    bool ok = (!request->receipts ||
               read_receipts(request->receipts, &receipts, &document->notes, error)) &&
              powercut_check(request, &receipts, observer, document, error);
    free(receipts.list.items);
    return ok;
}
