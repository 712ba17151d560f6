/* A verdict on a disk, and the sentences that go with one. */
#ifndef RAWIO_RESULT_VERDICT_H
#define RAWIO_RESULT_VERDICT_H

#include "base/compiler.h"
#include "base/memory.h"
#include "base/schema.h"

enum verdict { VERDICT_INCOMPLETE, VERDICT_PASS, VERDICT_NO_FAULT_FOUND, VERDICT_FAIL };
extern const char *const verdict_names[];

/* A whole sentence. */
struct remark {
    char message[400];
};
typedef LIST(struct remark) remark_list;

extern const struct schema remark_schema;

void remark_add(remark_list *remarks, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
