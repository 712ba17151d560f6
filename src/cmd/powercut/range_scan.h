/* The passes over the range that the writer and the check both make. */
#ifndef RAWIO_CMD_POWERCUT_RANGE_SCAN_H
#define RAWIO_CMD_POWERCUT_RANGE_SCAN_H

#include "cmd/powercut/judge/findings.h"
#include "result/document.h"
#include "scan/pass.h"
#include "session/request.h"

struct scan_shared {
    struct pass_counts counts;
    fault_array errors; /* of the last scan */
    struct fault room[FAULTS_MOST];
    struct known_writes known;
    struct findings findings;
};

struct range_scan {
    const struct observer *observer;
    struct target target;
    char id[ID_LIMIT];
    struct job job;
    struct scan_shared *shared;
    uint64_t unlisted_bytes; /* of errors for which the list had no room */
};

/* For a target that is open, which range_scan_close() closes either way. */
bool range_scan_start(struct range_scan *scan, const struct request *request, struct error *error);
void range_scan_close(struct range_scan *scan);

/* `pass` gives the kind, and the stamp or what inspects. Shows progress as "ID label". */
bool range_scan_run(struct range_scan *scan, struct pass pass, struct span range, const char *label,
                    struct error *error);

/* Reads the range into shared->known, which starts afresh for this run. */
bool range_scan_learn(struct range_scan *scan, struct span range, uint64_t run,
                      struct error *error);

/* Adds the target's entry to the document, as incomplete. */
struct durability *range_scan_report(const struct range_scan *scan, struct document *document);

#endif
