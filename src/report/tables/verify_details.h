/* What --verify did and found, in words that text and HTML share. */
#ifndef RAWIO_REPORT_TABLES_VERIFY_DETAILS_H
#define RAWIO_REPORT_TABLES_VERIFY_DETAILS_H

#include "report/tables/details.h"

/* A row that sums up others says nothing of this: each of those does. */
static inline bool result_is_verified(const struct result *row)
{
    return row->job.load.verify && !row->total && !row->rank.summed;
}

/* Each adds nothing if it has nothing to say. */
enum tone say_verified(const struct result *row, struct buffer *out);
enum tone say_read_back(const struct result *row, struct buffer *out);

struct faults_title {
    char text[ID_LIMIT + LOAD_NAME_LIMIT + 48];
};

struct faults_title faults_title(const struct result *row);

#endif
