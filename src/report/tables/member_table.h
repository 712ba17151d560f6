/* What each layer under a row's target did. */
#ifndef RAWIO_REPORT_TABLES_MEMBER_TABLE_H
#define RAWIO_REPORT_TABLES_MEMBER_TABLE_H

#include "report/tables/rows.h"

struct table member_table(const row_list *rows);

/* A dash if it had no request, or the kernel does not time them. */
struct label member_latency_label(const struct member_figures *member);

#endif
