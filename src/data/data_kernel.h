/* The ways of making and checking data. All give the same bytes. */
#ifndef RAWIO_DATA_DATA_KERNEL_H
#define RAWIO_DATA_DATA_KERNEL_H

#include "base/random.h"
#include "data/data.h"

/* A sector is eight rows of eight 64-bit words. Each column is a generator of its own. */
#define DATA_ROWS 8
#define DATA_COLUMNS 8
#define DATA_SHIFT_RIGHT 29
#define DATA_SHIFT_LEFT 17

/* Columns of the first row that carry a field. */
enum { DATA_OFFSET_COLUMN = 1, DATA_RUN_COLUMN, DATA_LABEL_COLUMN };

/* A stamp, worked into the form that the kernels use. */
struct data_key {
    uint64_t run;
    uint64_t label; /* version, purpose and generation */
    uint64_t secret;
};

struct data_kernel {
    const char *name;
    void (*fill)(unsigned char *buffer, size_t length, uint64_t offset, const struct data_key *key);
    size_t (*check)(const unsigned char *buffer, size_t length, uint64_t offset,
                    const struct data_key *key);
};

extern const uint64_t data_column_salts[DATA_COLUMNS];

struct data_key data_key_of(const struct data_stamp *stamp);

/* Those that this processor can run, the fastest first and the portable one last; NULL-ended. */
const struct data_kernel *const *data_kernels(void);

#endif
