/* The tables and words of an acceptance that text and HTML share. */
#ifndef RAWIO_REPORT_TABLES_ACCEPT_TABLES_H
#define RAWIO_REPORT_TABLES_ACCEPT_TABLES_H

#include "base/units.h"
#include "model/document.h"
#include "report/tables/table.h"

enum tone fitness_tone(enum fitness verdict);

/* "Writes past that size vanish." */
const char *counterfeit_meaning(enum counterfeit_kind kind);

struct disk_row {
    const struct acceptance *disk;
};

typedef LIST(struct disk_row) disk_row_list;

/* Failed, incomplete, then by the number of warnings. Free the items. */
disk_row_list disks_worst_first(const struct document *document);

/* "24 disks: 3 fail, 21 pass (2 with warnings)"; "4 runs on 2 disks: 4 pass" */
void summary_heading(const struct document *document, char *text, size_t size);

/* A row a disk. A wide one has more than a terminal has room for. */
struct table summary_table(const disk_row_list *rows, bool wide);

struct table read_latency_table(const struct acceptance *disk);

/* These are empty where there is nothing to say. */
const char *finish_meaning(enum finish finish);
struct label first_fault_label(const struct acceptance *disk);

/* Of an unfinished run: "stopped", or its process and the time left. */
void describe_liveness(const struct acceptance *disk, char *text, size_t size);

/* The disks of a set share one command, which is shown once. */
bool is_first_with_command(const struct document *document, const struct acceptance *disk);

/* Before, after and the change, of whatever the disk reports. */
struct table smart_table(const struct acceptance *disk);

/* The first `most` faults. */
struct table fault_table(const struct target_facts *target, const fault_list *faults, size_t most);

struct table phase_table(const struct acceptance *disk);

#endif
