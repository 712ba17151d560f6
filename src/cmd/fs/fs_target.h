/* A directory under test. */
#ifndef RAWIO_CMD_FS_FS_TARGET_H
#define RAWIO_CMD_FS_FS_TARGET_H

#include "cmd/fs/plan.h"
#include "platform/volume.h"
#include "result/facts.h"

struct fs_target {
    int fd;
    const char *path;
    char id[ID_LIMIT];
    struct target_facts facts;
};

/* Makes nothing. Fails with ERROR_REFUSED, and there is then nothing to close. */
bool fs_target_open(struct fs_target *target, const char *path, struct error *error);
void fs_target_close(struct fs_target *target);

bool fs_target_room(const struct fs_target *target, struct volume_room *room, struct error *error);

/* Fails with ERROR_REFUSED if it is known that the plan cannot be carried out there. */
bool fs_target_check(const struct fs_target *target, const struct fs_plan *plan,
                     struct error *error);

#endif
