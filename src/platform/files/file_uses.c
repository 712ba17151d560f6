#include "platform/files/file_uses.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "platform/files/files.h"
#include "platform/node.h"

void file_uses_add(file_uses *uses, enum file_role role, const char *label, const char *path)
{
    if (path)
        *LIST_ADD(*uses) = (struct file_use){path, label, role};
}

/* A file, or the nearest directory to one that is missing and the names that lead on from there. */
struct identity {
    struct stat node;
    struct buffer missing;
};

static void cut(struct buffer *text, size_t length)
{
    text->data[text->length = length] = '\0';
}

/* These give 0 or an errno. */
static int step_into(const char *name, struct buffer *found, struct identity *identity)
{
    struct buffer *missing = &identity->missing;
    if (missing->length == 0) {
        size_t before = found->length;
        struct stat node;
        buffer_format(found, "/%s", name);
        if (stat(found->data, &node) == 0) {
            identity->node = node;
            return 0;
        }
        if (errno != ENOENT)
            return errno;
        cut(found, before);
    }
    if (missing->length > 0 && text_equal(name, ".."))
        cut(missing, (size_t)(text_base_name(missing->data) - 1 - missing->data));
    else if (!text_equal(name, "."))
        buffer_format(missing, "/%s", name);
    return 0;
}

static int identify_missing(const char *path, struct identity *identity)
{
    struct buffer found = {0}, names = {0};
    buffer_add(&found, path[0] == '/' ? "/." : ".");
    buffer_add(&names, path);
    int code = stat(found.data, &identity->node) == 0 ? 0 : errno;
    char *rest = NULL;
    for (char *name = strtok_r(names.data, "/", &rest); name && code == 0;
         name = strtok_r(NULL, "/", &rest))
        code = step_into(name, &found, identity);
    buffer_free(&found);
    buffer_free(&names);
    return code;
}

static int identify(const struct file_use *use, struct identity *identity)
{
    if (text_equal(use->path, "-")) {
        int fd = use->role == FILE_OUTPUT ? STDOUT_FILENO : STDIN_FILENO;
        return fstat(fd, &identity->node) == 0 ? 0 : errno;
    }
    if (stat(use->path, &identity->node) == 0)
        return 0;
    return errno == ENOENT ? identify_missing(use->path, identity) : errno;
}

static size_t *entry_of(struct string_map *map, const struct identity *identity)
{
    return string_map_at(map, "%ju:%ju%s", (uintmax_t)identity->node.st_dev,
                         (uintmax_t)identity->node.st_ino, buffer_text(&identity->missing));
}

size_t *file_missing_entry(struct string_map *map, const char *path)
{
    struct identity identity = {0};
    size_t *entry = identify_missing(path, &identity) == 0 ? entry_of(map, &identity) : NULL;
    buffer_free(&identity.missing);
    return entry;
}

static const char *name_of(const struct file_use *use)
{
    return !text_equal(use->path, "-") ? use->path
           : use->role == FILE_OUTPUT  ? "standard output"
                                       : "standard input";
}

static bool check_pair(const struct file_use *first, const struct file_use *second,
                       struct error *error)
{
    if (first == second || (first->role == second->role && first->role != FILE_OUTPUT))
        return true;
    error_set(error, ERROR_USAGE, 0, "%s and %s both name %s", first->label, second->label,
              name_of(first));
    if (!text_equal(name_of(first), name_of(second)))
        error_append(error, " (as %s)", name_of(second));
    error_append(error, "; give each a file of its own");
    return false;
}

bool file_uses_check(const file_uses *uses, struct error *error)
{
    struct string_map firsts = {0};
    const struct file_use *replaced = NULL, *unknown = NULL;
    int unknown_code = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < uses->count; i++) {
        const struct file_use *use = &uses->items[i];
        struct identity identity = {0};
        int code = identify(use, &identity);
        mode_t mode = identity.node.st_mode;
        if (code != 0) {
            unknown = use;
            unknown_code = code;
        } else if (!node_is_device(&identity.node) && !S_ISSOCK(mode)) {
            /* No output replaces a device, and a terminal or a socket is rightly used both ways. */
            size_t *first = entry_of(&firsts, &identity);
            *first = *first ? *first : i + 1;
            ok = check_pair(&uses->items[*first - 1], use, error);
            if (use->role == FILE_OUTPUT && S_ISREG(mode))
                replaced = use;
        }
        buffer_free(&identity.missing);
    }
    string_map_free(&firsts);
    return ok && (!replaced || !unknown ||
                  FAIL_ERRNO(error, ERROR_USAGE, unknown_code, "cannot tell %s from %s %s",
                             name_of(replaced), unknown->label, unknown->path));
}

bool file_uses_admit(const file_uses *uses, const char *label, const char *path,
                     struct error *error)
{
    file_uses all = {0};
    FOR_EACH (const struct file_use, use, *uses)
        *LIST_ADD(all) = *use;
    file_uses_add(&all, FILE_OUTPUT, label, path);
    bool ok = file_uses_check(&all, error) && file_check_output(path, error);
    free(all.items);
    return ok;
}
