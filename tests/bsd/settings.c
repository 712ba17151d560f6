/* The machine that a test describes, in $STAND_IN/nodes. */
#include "stand_in.h"

#define HANG_SECONDS 20 /* so that what is left behind does end */

static void machine_path(char path[PATH_MAX], const char *name)
{
    const char *home = getenv("STAND_IN");
    if (!home)
        abort();
    snprintf(path, PATH_MAX, "%s/%s", home, name);
}

struct node *nodes(void)
{
    static struct node all[NODE_LIMIT + 1];
    char path[PATH_MAX];
    if (all[0].name[0])
        return all;
    machine_path(path, "nodes");
    FILE *file = fopen(path, "r");
    if (!file)
        abort();
    for (int i = 0; i < NODE_LIMIT; i++)
        if (fscanf(file, "%63s%447[^\n]", all[i].name, all[i].settings) != 2)
            break;
    fclose(file);
    return all;
}

struct node *node_named(const char *name)
{
    for (struct node *node = nodes() + 1; node->name[0]; node++)
        if (strcmp(node->name, name) == 0)
            return node;
    return NULL;
}

dev_t node_number(const struct node *node)
{
    return makedev((unsigned)setting_number(node, "major", 4000),
                   (unsigned)setting_number(node, "minor", node - nodes()));
}

struct node *node_numbered(dev_t number, mode_t type)
{
    for (struct node *node = nodes() + 1; node->name[0]; node++)
        if (node_number(node) == number && (*setting(node, "block") ? S_IFBLK : S_IFCHR) == type)
            return node;
    return NULL;
}

void node_image(const struct node *node, char path[PATH_MAX])
{
    machine_path(path, setting(node, "image"));
}

off_t node_size(const struct node *node)
{
    char path[PATH_MAX];
    struct stat image;
    node_image(node, path);
    return stat(path, &image) == 0 ? image.st_size : 0;
}

const char *setting(const struct node *node, const char *key)
{
    static char texts[8][256];
    static unsigned next;
    char *text = texts[next++ % 8];
    int length = snprintf(text, sizeof texts[0], " %s=", key);
    const char *found = strstr(node->settings, text);
    found = found ? found + length : "";
    snprintf(text, sizeof texts[0], "%.*s", (int)strcspn(found, " "), found);
    return text;
}

long long setting_number(const struct node *node, const char *key, long long otherwise)
{
    const char *text = setting(node, key);
    return *text ? strtoll(text, NULL, 10) : otherwise;
}

struct work node_work(struct node *node)
{
    uint64_t turns = ++node->readings;
    return (struct work){10 * turns, 5 * turns,
                         turns * (uint64_t)setting_number(node, "busy_ms", 0)};
}

void hang(const struct node *node)
{
    record(node, "hung");
    sleep(HANG_SECONDS);
    _exit(99);
}

void may_hang(const char *call)
{
    if (strcmp(setting(nodes(), "hang"), call) == 0)
        hang(nodes());
}

bool must_fail(const char *call)
{
    may_hang(call);
    bool fails = strcmp(setting(nodes(), "fail"), call) == 0;
    if (fails)
        record(nodes(), "failed");
    return fails;
}

void record(const struct node *node, const char *event)
{
    char path[PATH_MAX];
    machine_path(path, "events");
    FILE *file = fopen(path, "a");
    if (!file)
        abort();
    fprintf(file, "%s %s\n", node->name, event);
    fclose(file);
}

int failure(int code)
{
    errno = code;
    return -1;
}

int give(const void *value, size_t length, void *buffer, size_t *size)
{
    if (buffer && *size < length)
        return failure(ENOMEM);
    if (buffer)
        memcpy(buffer, value, length);
    *size = length;
    return 0;
}
