#include "cmd/fs/plan.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/arith.h"
#include "result/document.h"
#include "session/request.h"

#define MOST_FILES (UINT64_C(1) << 32)
#define MOST_DIRECTORIES 100000
#define MOST_SMALL_FILE (1024 * GIB)

struct fs_plan fs_plan_default(enum fs_mode mode)
{
    return (struct fs_plan){
        .mode = mode,
        .load = {.program = "rawio",
                 .version = RAWIO_VERSION,
                 .chunk_bytes = FS_CHUNK,
                 .seeks = FS_SEEKS,
                 .files = FS_FILES,
                 .directories = 1},
        .workers = 1,
        .small_chunk_bytes = FS_CHUNK,
        .stall_ns = request_stall_ns(&(struct request){.stall_ns = 0}),
        .flush_stall_ns = PATIENT_STALL_NS,
    };
}

bool fs_split_fields(const char *text, char fields[][FS_FIELD_LIMIT], size_t most,
                     struct error *error)
{
    const char *at = text;
    for (size_t i = 0; i < most; i++) {
        size_t length = strcspn(at, ":");
        if (length >= FS_FIELD_LIMIT)
            return FAIL(error, ERROR_USAGE, "'%s' has a part that is too long", text);
        memcpy(fields[i], at, length);
        fields[i][length] = '\0';
        at += length + (at[length] == ':' && i + 1 < most);
    }
    return !*at || FAIL(error, ERROR_USAGE, "'%s' has more than %zu parts", text, most);
}

bool fs_check_chunk(uint64_t bytes, uint64_t most, struct error *error)
{
    return (bytes >= FS_LEAST_CHUNK && bytes <= most && (bytes & (bytes - 1)) == 0) ||
           FAIL(error, ERROR_USAGE, "a chunk is a power of two from %d bytes to %s, not %" PRIu64,
                FS_LEAST_CHUNK, size_label(most).text, bytes);
}

static bool parse_sizes(struct fs_detail *load, const char *max, const char *min,
                        struct error *error)
{
    load->file_kind = text_equal(max, "-1")   ? FS_HARD_LINKS
                      : text_equal(max, "-2") ? FS_SYMBOLIC_LINKS
                                              : FS_REGULAR_FILES;
    load->file_max_bytes = load->file_min_bytes = 0;
    if (load->file_kind != FS_REGULAR_FILES)
        return true;
    if ((*max && !parse_size(max, &load->file_max_bytes, error)) ||
        (*min && !parse_size(min, &load->file_min_bytes, error)))
        return false;
    if (load->file_max_bytes > MOST_SMALL_FILE)
        return FAIL(error, ERROR_USAGE, "a small file is at most %s",
                    size_label(MOST_SMALL_FILE).text);
    return load->file_min_bytes <= load->file_max_bytes ||
           FAIL(error, ERROR_USAGE, "the largest size comes before the smallest, not %s before %s",
                *max ? max : "0", min);
}

bool fs_plan_parse_files(struct fs_plan *plan, const char *text, uint64_t unit, struct error *error)
{
    enum { COUNT, MAX, MIN, DIRECTORIES, CHUNK, FIELDS };
    char fields[FIELDS][FS_FIELD_LIMIT];
    uint64_t count, directories = 1, chunk = FS_CHUNK;
    if (!fs_split_fields(text, fields, FIELDS, error) ||
        !parse_count(fields[COUNT], &count, error) ||
        !parse_sizes(&plan->load, fields[MAX], fields[MIN], error) ||
        (*fields[DIRECTORIES] && !parse_count(fields[DIRECTORIES], &directories, error)) ||
        (*fields[CHUNK] && !parse_size(fields[CHUNK], &chunk, error)) ||
        !fs_check_chunk(chunk, MIB, error))
        return false;
    if (count > MOST_FILES / unit)
        return FAIL(error, ERROR_USAGE, "there can be at most %" PRIu64 " files", MOST_FILES);
    if (directories > MOST_DIRECTORIES)
        return FAIL(error, ERROR_USAGE, "there can be at most %d directories", MOST_DIRECTORIES);
    plan->load.files = count * unit;
    plan->load.directories = (uint32_t)max_u64(1, directories);
    plan->small_chunk_bytes = (uint32_t)chunk;
    return true;
}

uint64_t fs_plan_cell(const struct fs_plan *plan)
{
    return max_u64(plan->load.chunk_bytes, (uint64_t)getpagesize());
}

bool fs_plan_settle(struct fs_plan *plan, struct error *error)
{
    struct fs_detail *load = &plan->load;
    uint64_t cell = fs_plan_cell(plan);
    if (load->file_bytes > 0 && load->file_bytes / cell < plan->workers)
        return FAIL(error, ERROR_USAGE,
                    "a file of %s is too small: each worker needs %s of it; raise -s",
                    size_label(load->file_bytes).text, size_label(cell).text);
    if (load->files > 0 && load->files / plan->workers < load->directories)
        return FAIL(error, ERROR_USAGE,
                    "too few files: %" PRIu64 " cannot fill %" PRIu64
                    " directories, counting each worker's own",
                    load->files, (uint64_t)plan->workers * load->directories);
    load->file_bytes = round_down(load->file_bytes, cell);
    load->per_char_bytes = min_u64(load->per_char_bytes, load->file_bytes);
    if (load->seekers == 0)
        load->seekers = (uint32_t)max_u64(FS_SEEKERS, plan->workers);
    return true;
}
