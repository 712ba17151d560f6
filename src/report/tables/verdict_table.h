/* What every verdict on a disk shows, in text and HTML. */
#ifndef RAWIO_REPORT_TABLES_VERDICT_TABLE_H
#define RAWIO_REPORT_TABLES_VERDICT_TABLE_H

#include "report/tables/table.h"
#include "result/faults.h"
#include "result/verdict.h"

enum tone verdict_tone(enum verdict verdict);

struct faults_title {
    char text[ID_LIMIT + LOAD_NAME_LIMIT + 48];
};

/* Over the faults that --verify found. */
struct faults_title faults_title(const struct result *row);

/* The first `most` faults. */
struct table fault_table(const struct target_facts *target, const fault_list *faults, size_t most);

#endif
