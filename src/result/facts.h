/* What is known of a target and of the host, as results store it. */
#ifndef RAWIO_RESULT_FACTS_H
#define RAWIO_RESULT_FACTS_H

#include "base/memory.h"
#include "base/schema.h"
#include "result/stack.h"

#define ID_LIMIT 128

enum target_kind {
    TARGET_UNKNOWN,
    TARGET_BLOCK,
    TARGET_CHARACTER,
    TARGET_NVME, /* Linux's /dev/ngXnY */
    TARGET_FILE,
    TARGET_DIRECTORY,
    TARGET_NULL /* /dev/zero or /dev/null */
};

extern const char *const target_kind_names[];

/* A string that is not known is empty. */
struct target_facts {
    char path[PATH_LIMIT];
    char stable_path[PATH_LIMIT]; /* outlasts a reboot, as those in /dev/disk/by-id do */
    enum target_kind kind;
    uint64_t size_bytes;
    uint32_t logical_block;  /* the least that direct I/O can move; a multiple of 512 */
    uint32_t physical_block; /* 0 if it is not known */
    uint32_t max_transfer;   /* the most that one I/O may move; 0 where the kernel splits for us */
    uint64_t max_trim;       /* the most that a device discards at once; 0 if it cannot */
    uint64_t trim_unit;      /* the least that it frees; 0 if that is not known */
    uint64_t label_ends[32]; /* of the sectors that NetBSD protects as disklabels; then zeros */
    /* Of the stripe that a device lies on; 0 where no layer says that there is one. */
    uint64_t stripe_chunk;  /* on one member */
    uint64_t stripe_width;  /* across all that hold data */
    uint64_t stripe_offset; /* where the first whole chunk starts */
    bool unopened;          /* from the list of disks, so its contents were not looked at */
    bool read_only;
    bool rotational;
    bool can_poll;       /* the driver has queues whose completions are polled for */
    bool maps_buffers;   /* FreeBSD maps the buffer of each I/O, and limits how many */
    bool buffers_writes; /* the file system sends direct writes through the page cache */
    char controller[64]; /* the node that gives its SMART data, if that is another */
    char no_flush[112];  /* why it cannot be flushed */
    char model[96];
    char serial[96];
    char serial_shared_with[64]; /* another disk that bears it, as the bays of a dock do */
    char firmware[32];
    char wwid[160];
    char format[192];             /* of sectors that the kernel cannot use, and the remedy */
    char write_cache[16];         /* "write back" or "write through" */
    char zoned[16];               /* "host-managed" or "host-aware" */
    char array[ARRAY_STATE_SIZE]; /* one under it that is not at rest: "md0 is resyncing (3%)" */
    char file_system[32];         /* that holds a file or directory */
    char memory[160];   /* why memory, not a disk, answers even direct I/O: "it lies on tmpfs" */
    char contents[256]; /* "blank", "rawio data", "ext4 file system", ... where it was looked at */
    char contents_limit[80];   /* how closely it was read, if not in full */
    char in_use[512];          /* by what: "mounted on /srv" */
    const struct layer *stack; /* NULL where no disk is seen under it */
};

typedef LIST(struct target_facts) target_list;

/* Sets the state of its array and, of a device, its stripe. */
void facts_take_from_stack(struct target_facts *facts, const struct layer *stack);

struct contents_label {
    char text[360];
};

/* What the target was found to hold, and how surely: "blank where sampled; the samples ...". */
struct contents_label facts_contents(const struct target_facts *facts);

/* The kernel's counts for the disk under a target, whoever caused them. */
struct disk_counters {
    uint64_t read_bytes;
    uint64_t written_bytes;
    uint64_t disk; /* the same for all targets on one disk */
    char name[32];
    uint64_t reads, writes, read_merges, write_merges;
    /* Of the disks at the bottom of its stack, where merging is done: reads, then writes. */
    struct request_counts {
        uint64_t requests, merges;
    } bottom[2];
    bool stacked; /* those are other disks than this one */
    uint64_t read_ms, write_ms, queued_ms, busy_ms;
    uint64_t clock_ms; /* when they were read */
};

/* `sign` is 1 to add the counts, or -1 to take them away. */
void disk_counters_add(struct disk_counters *into, const struct disk_counters *from, int sign);

/* Makes `after` how far they moved. False if they went back, as when they wrap or are reset. */
bool disk_counters_since(struct disk_counters *after, const struct disk_counters *before);

struct host_facts {
    char name[128];
    char system[160]; /* "Linux 6.1.0 x86_64" */
    char cpu[96];
    uint32_t cpus; /* that this process may use */
    uint64_t memory_bytes;
};

extern const struct schema target_facts_schema, host_facts_schema;

#endif
