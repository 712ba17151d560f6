#include "load/cgroup_name.h"

#include <string.h>

bool cgroup_name_check(const char *name, struct error *error)
{
    if (strlen(name) >= sizeof(cgroup_name))
        return FAIL(error, ERROR_USAGE, "a cgroup's name has at most %zu bytes",
                    sizeof(cgroup_name) - 1);
    const char *part = name + strspn(name, "/");
    do {
        size_t length = strcspn(part, "/");
        if (length <= 2 && strspn(part, ".") == length)
            return FAIL(error, ERROR_USAGE,
                        "name a cgroup below the mount, as in tests/disk, without . or ..");
        part += length + strspn(part + length, "/");
    } while (*part);
    return true;
}
