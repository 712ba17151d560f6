/* The disks that one command tests together. */
#ifndef RAWIO_CMD_ACCEPT_DISK_SET_H
#define RAWIO_CMD_ACCEPT_DISK_SET_H

#include "cmd/accept/match/match_state.h"
#include "cmd/accept/progress.h"

struct disk_set {
    const struct request *request;
    enum accept_mode mode;
    const struct observer *observer;
    struct document *document;
    struct store store;
    uint64_t id;
    disk_list disks;
    struct rate_meter *meters;
    struct progress *lines;
    struct disk_log *logs;
};

/* In set_report.c. */

/* Gives the observer a report of each disk that has ended while others go on. */
void disk_set_announce_ended(struct disk_set *set);

/* Adds every disk's verdict to the document, and removes the states of a set that has finished. */
bool disk_set_conclude(struct disk_set *set, struct error *error);

#endif
