/* Links that came up slow, and links that set the rate. */
#ifndef RAWIO_ANALYSIS_LINKS_H
#define RAWIO_ANALYSIS_LINKS_H

#include "result/result.h"

/* What passed over one disk's link during a run. */
struct disk_traffic {
    const struct layer *disk;
    double read, written; /* bytes a second */
    double busy_share;
};

typedef LIST(struct disk_traffic) traffic_list;

/* Adds those of a stack's disks that have a link and are not yet listed. */
void traffic_add(traffic_list *traffic, const struct layer *stack, const counter_list *moved);

/* Whether a link looks slow that may only have been idle, and should be read again after a load. */
bool links_may_be_idle(const struct layer *stack);

/* `traffic` is that of the whole phase, since other targets may share a link. */
void warn_links(const traffic_list *traffic, struct result *result);

#endif
