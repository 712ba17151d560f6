/* The facts and tables of an acceptance that text and HTML share. */
#ifndef RAWIO_CMD_ACCEPT_SHOW_ACCEPT_TABLES_H
#define RAWIO_CMD_ACCEPT_SHOW_ACCEPT_TABLES_H

#include "base/units.h"
#include "cmd/accept/acceptance.h"
#include "report/tables/fact_list.h"
#include "report/tables/verdict_table.h"
#include "report/view.h"
#include "result/document.h"

/* What was tested, and how it went. */
void facts_add_acceptance(fact_list *facts, const struct acceptance *disk);

struct disk_row {
    const struct acceptance *disk;
};

typedef LIST(struct disk_row) disk_row_list;

/* Failed, incomplete, then by the number of warnings. Free the items. */
disk_row_list disks_worst_first(const struct document *document);

/* "24 disks: 3 fail, 21 pass (2 with warnings)"; "4 runs on 2 disks: 4 pass" */
void summary_heading(const struct document *document, char *text, size_t size);

/* The --note that all the disks share; empty if there is none. */
const char *summary_note(const struct document *document);

/* A row a disk. A wide one has more than a terminal has room for. */
struct table summary_table(const disk_row_list *rows, bool wide);

/* The models and hours that a narrow summary lacks. Only headings if none is known. */
struct table identity_table(const disk_row_list *rows);

struct table read_latency_table(const struct acceptance *disk);

/* Follows the ID. The printed command never gives up more than the user has. */
#define CONSENT_ADVICE "goes on only if you add --overwrite, which gives up whatever it holds."

/* The disks of a set share one command, which is shown once. */
bool is_first_with_command(const struct document *document, const struct acceptance *disk);

/* Before, after and the change, of whatever the disk reports. */
struct table smart_table(const struct acceptance *disk);

struct table step_table(const struct acceptance *disk);

extern const struct view accept_view, verify_view;

/* Its parts. */
text_section text_accept;
html_section html_acceptance;
void html_disk_map(struct buffer *out, const struct acceptance *disk);

#endif
