/* Where the faults of one layer of a stack lie on the layer at its top. */
#ifndef RAWIO_CMD_ACCEPT_JUDGE_FAULT_MAPPING_H
#define RAWIO_CMD_ACCEPT_JUDGE_FAULT_MAPPING_H

#include "base/span.h"
#include "result/faults.h"
#include "result/stack.h"

struct fault_piece {
    struct span span;
    size_t fault; /* its index */
};

typedef LIST(struct fault_piece) piece_list;

struct fault_mapping {
    piece_list pieces;            /* in order of offset; the caller frees the items */
    const struct layer *unknown;  /* some faults lie under this layer, whose layout is not known */
    const struct layer *has_copy; /* this layer can make the data again from its other members */
};

/* `number` is that of the device with the faults. What lies on parity or in no member is dropped.
 */
struct fault_mapping faults_map(const struct layer *top, const char *number,
                                const fault_list *faults);

#endif
