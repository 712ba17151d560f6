/* The name of a cgroup, which is a path below the mount of its hierarchy. */
#ifndef RAWIO_LOAD_CGROUP_NAME_H
#define RAWIO_LOAD_CGROUP_NAME_H

#include "base/error.h"

typedef char cgroup_name[256];

/* Fails with ERROR_USAGE for one that is too long, or that could lead to the mount or out of it. */
bool cgroup_name_check(const char *name, struct error *error);

#endif
