/* One disk over several acceptances: what compare makes of saved reports. */
#ifndef RAWIO_CMD_ACCEPT_HISTORY_H
#define RAWIO_CMD_ACCEPT_HISTORY_H

#include "cmd/accept/acceptance.h"

enum trend { TREND_WORSE, TREND_UNCLEAR, TREND_MISSING, TREND_NEW, TREND_NO_WORSE, TRENDS };

extern const char *const trend_names[];

/* What one report says of the disk. */
struct reading {
    char file[PATH_LIMIT];
    char id[ID_LIMIT];
    char time[32]; /* ISO 8601, UTC */
    double days;   /* since the first reading */
    enum verdict verdict;
    enum accept_mode mode;
    uint64_t fault_bytes, weak_bytes;
    double read_kib_per_s, write_kib_per_s;
    struct smart smart; /* the last that the run took */
    LIST(struct region) regions;
};

struct change {
    char what[32];    /* a key of `smart`, or faults, verdict, weak_sectors, ... */
    enum trend trend; /* that it calls for */
    double before, after;
    char message[400];
};

struct history {
    char id[ID_LIMIT];
    enum trend trend;
    bool paired_by_id; /* no serial shows that all the readings are of one disk */
    LIST(struct change) changes;
    fault_list new_faults, new_weak_sectors;
    LIST(struct reading) readings; /* in time order */
    struct target_facts target;    /* the latest, with the serial that SMART gave */
};

SECTION_ITEMS(struct history, history_list, histories_of, history_section)

extern const struct schema history_schema, reading_schema;

enum counter_kind {
    COUNTER_ERRORS,      /* it never falls */
    COUNTER_OPEN_ERRORS, /* it falls when sectors are rewritten, or a log goes round */
    COUNTER_PATH_ERRORS, /* the cable or the port may be to blame */
    COUNTER_WEAR,
    COUNTER_SPARE,
    COUNTER_HOURS
};

/* A figure of SMART that is followed over time. */
struct counter {
    const char *key, *title;
    size_t offset;
    enum counter_kind kind;
};

extern const struct counter history_counters[]; /* ends with a NULL key */

#define FOR_EACH_COUNTER(each) \
    for (const struct counter *each = history_counters; each->key; each++)

/* NAN if the reading lacks it. */
double counter_value(const struct counter *counter, const struct reading *reading);

#endif
