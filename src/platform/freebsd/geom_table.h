/* FreeBSD's disks, their layers and users, from the XML of kern.geom.confxml. It takes any text. */
#ifndef RAWIO_PLATFORM_FREEBSD_GEOM_TABLE_H
#define RAWIO_PLATFORM_FREEBSD_GEOM_TABLE_H

#include "result/facts.h"

#define GEOM_NAME_SIZE 256

/* A geom is one instance of a class. It consumes the providers under it, and offers its own. */
struct geom {
    uint64_t id;
    char class_name[32]; /* "DISK", "PART", "CCD" */
    char name[GEOM_NAME_SIZE];
};

struct geom_provider {
    uint64_t id;
    struct geom geom;
    char name[GEOM_NAME_SIZE]; /* under /dev */
    char backing_file[PATH_LIMIT];
    uint64_t offset; /* of a partition, in what it divides */
    unsigned long readers, writers, exclusive;
    struct target_facts facts;
};

struct geom_consumer {
    struct geom geom;
    uint64_t provider;
};

struct geom_table {
    LIST(struct geom_provider) providers;
    LIST(struct geom_consumer) consumers;
};

struct geom_table geom_table_parse(const char *text);
void geom_table_free(struct geom_table *table);

#endif
