/*
 * One kernel, included once for each vector width. KERNEL(name) makes a name, KERNEL_WORDS is the
 * number of 64-bit words in a vector, and KERNEL_TARGET lets the compiler use its instructions.
 */
#define VECTOR KERNEL(vector)
#define PARTS (DATA_COLUMNS / KERNEL_WORDS)
#define ABREAST (KERNEL_WORDS == 4 ? 4 : 1) /* narrower vectors have enough parts to overlap */

#if KERNEL_WORDS == 1
typedef uint64_t VECTOR;
#define STORED(words) little_endian(words)
#else
typedef uint64_t VECTOR __attribute__((vector_size(KERNEL_WORDS * 8)));
#define STORED(words) (words)
#endif

KERNEL_TARGET static ALWAYS_INLINE VECTOR KERNEL(step)(VECTOR words)
{
    words ^= words >> DATA_SHIFT_RIGHT;
    return words + (words << DATA_SHIFT_LEFT);
}

KERNEL_TARGET static ALWAYS_INLINE bool KERNEL(any_bit)(VECTOR vector)
{
    uint64_t words[KERNEL_WORDS], all = 0;
    memcpy(words, &vector, sizeof words);
    for (size_t i = 0; i < KERNEL_WORDS; i++)
        all |= words[i];
    return all != 0;
}

/*
 * Writes to `out` or compares with `in`; inlining drops the other. It takes `abreast` sectors at a
 * time, since each row waits for the one before. Returns where it stopped: before sectors that are
 * too few, or among which one differs.
 */
KERNEL_TARGET static ALWAYS_INLINE size_t KERNEL(walk)(unsigned char *out, const unsigned char *in,
                                                       bool checking, size_t abreast, size_t done,
                                                       size_t length, uint64_t offset,
                                                       struct data_key key)
{
    const uint64_t first_fields[DATA_COLUMNS] = {[DATA_OFFSET_COLUMN] = offset + done,
                                                 [DATA_RUN_COLUMN] = key.run,
                                                 [DATA_LABEL_COLUMN] = key.label};
    const uint64_t field_steps[DATA_COLUMNS] = {[DATA_OFFSET_COLUMN] = DATA_SECTOR};
    VECTOR salts[PARTS], fields[PARTS], steps[PARTS];
    memcpy(salts, data_column_salts, sizeof salts);
    memcpy(fields, first_fields, sizeof fields);
    memcpy(steps, field_steps, sizeof steps);
    for (; done + abreast * DATA_SECTOR <= length; done += abreast * DATA_SECTOR) {
        VECTOR state[ABREAST * PARTS], wrong = {0};
        UNROLLED for (size_t lane = 0; lane < abreast * PARTS; lane++) {
            uint64_t sector_at = offset + done + lane / PARTS * DATA_SECTOR;
            uint64_t seed = random_scramble(key.secret + sector_at);
            state[lane] = KERNEL(step)(salts[lane % PARTS] ^ seed);
        }
        UNROLLED for (size_t row = 0; row < DATA_ROWS; row++) {
            UNROLLED for (size_t lane = 0; lane < abreast * PARTS; lane++) {
                size_t part = lane % PARTS;
                size_t sector_at = done + lane / PARTS * DATA_SECTOR;
                size_t at = sector_at + (row * PARTS + part) * sizeof(VECTOR);
                VECTOR words = state[lane] = KERNEL(step)(state[lane]), found;
                if (row == 0 && part * KERNEL_WORDS <= DATA_LABEL_COLUMN) {
                    words ^= fields[part];
                    fields[part] += steps[part];
                }
                words = STORED(words);
                if (checking) {
                    memcpy(&found, in + at, sizeof found);
                    wrong |= found ^ words;
                } else {
                    memcpy(out + at, &words, sizeof words);
                }
            }
        }
        if (checking && KERNEL(any_bit)(wrong))
            break;
    }
    return done;
}

KERNEL_TARGET static void KERNEL(fill)(unsigned char *buffer, size_t length, uint64_t offset,
                                       const struct data_key *key)
{
    size_t most = length - length % ((size_t)ABREAST * DATA_SECTOR);
    KERNEL(walk)(buffer, NULL, false, ABREAST, 0, most, offset, *key);
    if (ABREAST > 1 && most < length)
        KERNEL(walk)(buffer, NULL, false, 1, most, length, offset, *key);
}

KERNEL_TARGET static size_t KERNEL(check)(const unsigned char *buffer, size_t length,
                                          uint64_t offset, const struct data_key *key)
{
    size_t done = KERNEL(walk)(NULL, buffer, true, ABREAST, 0, length, offset, *key);
    if (ABREAST > 1 && done < length)
        done = KERNEL(walk)(NULL, buffer, true, 1, done, length, offset, *key);
    return done;
}

static const struct data_kernel KERNEL(kernel) = {KERNEL_NAME, KERNEL(fill), KERNEL(check)};

#undef VECTOR
#undef PARTS
#undef ABREAST
#undef STORED
#undef KERNEL
#undef KERNEL_NAME
#undef KERNEL_WORDS
#undef KERNEL_TARGET
