#include "import/saved_results.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "import/import.h"
#include "platform/files/files.h"

bool load_document(const char *path, struct document *document, struct error *error)
{
    struct buffer bytes = {0};
    const char *name = text_equal(path, "-") ? "stdin" : path;
    bool ok = file_read(path, (size_t)READ_MOST_MIB << 20, &bytes, error) &&
              read_document(name, bytes.data, bytes.length, document, error);
    buffer_free(&bytes);
    return ok;
}

static bool is_named_json(const char *path)
{
    const char *dot = strrchr(text_base_name(path), '.');
    return dot && strcasecmp(dot, ".json") == 0;
}

static enum file_look look_at(const char *path)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return LOOKS_BINARY;
    char head[4096];
    ssize_t length = read(fd, head, sizeof head);
    close(fd);
    return length > 0 ? read_first_look(head, (size_t)length) : LOOKS_BINARY;
}

static bool holds_results(const char *path)
{
    enum file_look look = look_at(path);
    if (look != LOOKS_LIKE_TEXT)
        return look == LOOKS_LIKE_RESULT;
    struct document document = {0};
    struct error ignored = {0};
    bool loads = load_document(path, &document, &ignored);
    document_free(&document);
    return loads;
}

/*
 * Whether the path stands for saved results and not for a target: "-", a pipe, a name that ends in
 * .json (even if missing or damaged, so that loading says so), or a file that holds results. Opens
 * nothing but regular files.
 */
static bool is_saved_result(const char *path)
{
    struct stat status;
    if (text_equal(path, "-"))
        return true;
    if (stat(path, &status) != 0)
        return is_named_json(path);
    if (!S_ISREG(status.st_mode))
        return S_ISFIFO(status.st_mode);
    return is_named_json(path) || holds_results(path);
}

const char *first_of_kind(string_list paths, bool saved)
{
    const char *found = NULL;
    for (size_t i = 0; !found && i < paths.count; i++)
        if (is_saved_result(paths.items[i]) == saved)
            found = paths.items[i];
    free(paths.items);
    return found;
}
