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
    size_t first_consumer, consumers; /* in the table, the newest first */
    /* Where its class tells them. */
    char state[24], balance[24];
    uint64_t chunk_bytes;
    uint32_t slots;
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
    uint64_t provider_id;
    const struct geom_provider *provider; /* NULL if it is attached to none */
    /* Where its class tells them. */
    char state[24];
    bool holds_parity;
    uint64_t order; /* a stripe's slot, or the byte at which it starts in a concatenation */
    double synchronized_pct;
};

struct geom_table {
    LIST(struct geom_provider) providers;
    LIST(struct geom_consumer) consumers;
};

struct geom_table geom_table_parse(const char *text);
void geom_table_free(struct geom_table *table);

#endif
