#include "cmd/accept/state/store.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "cmd/accept/options.h"
#include "platform/files/files.h"
#include "platform/files/safe_path.h"
#include "target/target.h"

#define PREFIX "accept-"
#define SUFFIX ".state"
#define RUN_DIGITS 16
#define MOST_STATE_BYTES (8 * MIB)

void absolute_path(const char *path, char absolute[PATH_LIMIT])
{
    char here[PATH_LIMIT];
    while (text_starts_with(path, "./"))
        path += 2;
    if (path[0] == '/' || !getcwd(here, sizeof here) ||
        !text_format(absolute, PATH_LIMIT, "%s/%s", here[1] ? here : "", path))
        text_copy(absolute, PATH_LIMIT, path);
}

static bool locate(struct store *store, const struct request *request, struct error *error)
{
    const char *state_home = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    char path[PATH_LIMIT];
    if (accept_options_of(request)->state_directory)
        absolute_path(accept_options_of(request)->state_directory, path);
    else if (state_home && state_home[0] == '/')
        TEXT_FORMAT(path, "%s/rawio", state_home);
    else if (home && home[0] == '/')
        TEXT_FORMAT(path, "%s/.local/state/rawio", home);
    else
        return FAIL(error, ERROR_USAGE,
                    "neither XDG_STATE_HOME nor HOME is set; say with --state DIR where to keep "
                    "the run's progress");
    return TEXT_COPY(store->directory, path) ||
           FAIL(error, ERROR_USAGE, "the state directory's name is too long: %s", path);
}

void store_path(const struct store *store, uint64_t run, char path[PATH_LIMIT])
{
    text_format(path, PATH_LIMIT, "%s/" PREFIX "%016" PRIx64 SUFFIX, store->directory, run);
}

static void load(struct entry *entry)
{
    struct error error = {0};
    struct buffer text = {0};
    struct stat status;
    if (lstat(entry->path, &status) == 0 && !S_ISREG(status.st_mode))
        TEXT_FORMAT(entry->damage, "the state file %s is not a regular file", entry->path);
    else if (!file_read(entry->path, MOST_STATE_BYTES, &text, &error))
        TEXT_COPY(entry->damage, error.message);
    else if (!state_decode(buffer_text(&text), text.length, &entry->saved, &error))
        TEXT_FORMAT(entry->damage, "the state file %s %s", entry->path, error.message);
    else if (entry->saved.state.run != entry->run)
        TEXT_FORMAT(entry->damage, "the state file %s is damaged: it is another run's",
                    entry->path);
    buffer_free(&text);
}

/* A byte of the directory itself, so that a killed process leaves nothing behind. */
static struct flock mark_of(uint64_t run, short type)
{
    return (struct flock){
        .l_type = type, .l_whence = SEEK_SET, .l_start = (off_t)(run >> 2), .l_len = 1};
}

void store_mark_live(const struct store *store, uint64_t run)
{
    struct flock mark = mark_of(run, F_RDLCK);
    if (store->fd > 0)
        (void)fcntl(store->fd, F_SETLK, &mark);
}

bool store_is_state_name(const char *name)
{
    return text_starts_with(name, PREFIX) &&
           strspn(name + strlen(PREFIX), "0123456789abcdef") == RUN_DIGITS &&
           text_equal(name + strlen(PREFIX) + RUN_DIGITS, SUFFIX);
}

static void consider(struct store *store, int directory_fd, const char *name)
{
    if (!store_is_state_name(name))
        return;
    struct entry *entry = LIST_ADD(store->entries);
    entry->run = strtoull(name + strlen(PREFIX), NULL, 16);
    store_path(store, entry->run, entry->path);
    load(entry);
    struct flock mark = mark_of(entry->run, F_WRLCK);
    if (fcntl(directory_fd, F_GETLK, &mark) == 0 && mark.l_type != F_UNLCK)
        entry->pid = mark.l_pid;
}

static int by_first_name(const void *a, const void *b)
{
    const struct entry *first = a, *second = b;
    int order = strcmp(first->saved.state.target.path, second->saved.state.target.path);
    return order ? order : strcmp(first->path, second->path);
}

bool store_load(struct store *store, const struct request *request, struct error *error)
{
    *store = (struct store){0};
    if (!locate(store, request, error))
        return false;
    DIR *directory = opendir(store->directory);
    int code = directory || errno == ENOENT ? 0 : errno;
    while (directory) {
        errno = 0;
        const struct dirent *found = readdir(directory);
        if (!found) {
            code = errno;
            closedir(directory);
            break;
        }
        consider(store, dirfd(directory), found->d_name);
    }
    if (store->entries.count > 1)
        qsort(store->entries.items, store->entries.count, sizeof(struct entry), by_first_name);
    return code == 0 || FAIL_ERRNO(error, ERROR_REFUSED, code,
                                   "cannot look for unfinished runs in %s", store->directory);
}

void store_free(struct store *store)
{
    FOR_EACH (struct entry, entry, store->entries)
        schema_free(&saved_run_schema, &entry->saved);
    free(store->entries.items);
    if (store->fd > 0)
        close(store->fd);
}

static bool make_directory(const char *path, struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0)
        return true;
    int parent = safe_path_open_parent(path, error);
    if (parent < 0)
        return false;
    bool ok = mkdirat(parent, text_base_name(path), 0700) == 0 || errno == EEXIST ||
              FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot make the directory %s", path);
    close(parent);
    return ok;
}

static bool make_directories(const struct store *store, struct error *error)
{
    char path[PATH_LIMIT];
    store_path(store, 0, path);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (!make_directory(path, error))
            return false;
        *slash = '/';
    }
    return file_check_own(path, error);
}

bool store_prepare(struct store *store, struct error *error)
{
    int fd =
        make_directories(store, error) ? safe_path_open_directory(store->directory, error) : -1;
    if (fd < 0) {
        error->class = ERROR_REFUSED;
        error_prefix(error, "cannot keep the run's progress: ");
        error_append(error, "; name another place with --state DIR");
        return false;
    }
    struct target_facts facts = {0};
    store->in_memory = target_describe_directory(fd, store->directory, &facts) && facts.memory[0];
    store->fd = openat(fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    close(fd);
    return true;
}

bool store_remove(const char *path, struct error *error)
{
    int parent = safe_path_open_parent(path, error);
    bool ok = parent >= 0 &&
              (unlinkat(parent, text_base_name(path), 0) == 0 || errno == ENOENT ||
               FAIL_ERRNO(error, ERROR_REFUSED, errno, "cannot remove the state file %s", path));
    if (parent >= 0)
        close(parent);
    return ok;
}
