/* The cgroups that loads run in. Each name has passed cgroup_name_check(). */
#ifndef RAWIO_PROCESS_CGROUPS_H
#define RAWIO_PROCESS_CGROUPS_H

#include "base/error.h"
#include "base/text.h"

struct cgroup_path {
    char text[PATH_LIMIT];
};

/* These fail with ERROR_REFUSED. The group need not be there, but the one above it must. */
bool cgroup_find(const char *name, struct cgroup_path *path, struct error *error);

/* `made` is false if it was there already. */
bool cgroup_make(const struct cgroup_path *path, bool *made, struct error *error);
bool cgroup_set_weight(const struct cgroup_path *path, uint32_t weight, struct error *error);

/* Moves the calling process there. */
bool cgroup_join(const char *name, struct error *error);

#endif
