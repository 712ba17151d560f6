/* The layers from a file or node down to its disks. What is not known is zero or empty. */
#ifndef RAWIO_RESULT_STACK_H
#define RAWIO_RESULT_STACK_H

#include "base/memory.h"
#include "base/schema.h"

#define ARRAY_STATE_SIZE 128
#define LAYER_NAME_SIZE 64
#define STACK_MOST_DEPTH 11 /* so that a stored one stays within JSON_MOST_DEPTH */

enum layer_kind {
    LAYER_UNKNOWN,
    LAYER_DISK,
    LAYER_PARTITION,
    LAYER_MD,
    LAYER_DM,
    LAYER_LOOP, /* its member is its backing device, or the one that holds its backing file */
    LAYER_NVME_MULTIPATH,
    LAYER_BTRFS,
    LAYER_GEOM,
    LAYER_CCD,
    LAYER_RAIDFRAME,
    LAYER_CGD
};

/* How a layer shares its I/O among its members, whatever its system calls that. */
enum placement {
    PLACEMENT_UNKNOWN,
    PLACEMENT_LINEAR, /* one member, or one after another */
    PLACEMENT_STRIPE,
    PLACEMENT_MIRROR,
    PLACEMENT_STRIPED_MIRROR,
    PLACEMENT_PARITY,
    PLACEMENT_MULTIPATH
};

/* What a layer is to its parent. Where parity rotates, all members are ROLE_DATA. */
enum member_role {
    ROLE_UNKNOWN,
    ROLE_DATA,
    ROLE_PARITY,
    ROLE_MIRROR,
    ROLE_WRITE_MOSTLY,
    ROLE_SPARE, /* or one that is being rebuilt */
    ROLE_JOURNAL,
    ROLE_PATH,
    ROLE_METADATA,
    ROLE_CACHE,
    ROLE_FAILED
};

enum link_kind { LINK_UNKNOWN, LINK_PCIE, LINK_SATA, LINK_SAS, LINK_USB };

extern const char *const layer_kind_names[], *const placement_names[], *const member_role_names[],
                                                                           *const link_kind_names[];

struct queue_settings {
    char scheduler[24];
    uint32_t requests; /* that the scheduler may hold */
    uint32_t depth;    /* that the device takes at once */
    uint64_t max_request_bytes;
    uint64_t read_ahead_bytes;
    bool no_merges;
    bool uncounted; /* the kernel keeps no counters for it */
};

/* A link on the way up, as of a dock, controller or bridge. Disks that name one alike share it. */
struct uplink {
    char name[LAYER_NAME_SIZE]; /* "PCIe 0000:01:00.0", "USB 2-1" */
    char speed[32];
    uint64_t bytes_per_s;
};

/* Rates are in one direction, after the line code and before the protocol's overhead. */
struct disk_link {
    enum link_kind kind;
    char speed[32];            /* "8 GT/s x4", "6 Gbit/s" */
    char most_speed[32];       /* that the disk can do */
    uint64_t bytes_per_s;      /* as negotiated; for PCIe, of the narrowest link on the way up */
    uint64_t most_bytes_per_s; /* that the disk can do */
    char held_by[96];          /* if it is below that: "the bridge 0000:02:00.0", "a USB 2 port" */
    char driver[16];           /* of USB: "uas" or "usb-storage" */
    LIST(struct uplink) uplinks; /* nearest first */
};

struct layer {
    char name[LAYER_NAME_SIZE]; /* the kernel's: "sdb", "dm-3" */
    char label[128];            /* a volume's own: "vg-home" */
    char number[24];            /* "8:16" */
    enum layer_kind kind;
    uint64_t size_bytes;
    bool repeated; /* it came earlier in the tree, and only there are its members listed */

    /* As a member. */
    enum member_role role;
    uint64_t start_bytes;  /* in a linear parent, where this member's share starts */
    uint64_t offset_bytes; /* where the parent's data starts on this member */
    uint64_t used_bytes;   /* of this member, by the parent */

    /* As a volume. */
    char level[24];  /* in its system's word: "raid5", "striped", "crypt" */
    char layout[24]; /* "left-symmetric", "near=2" */
    enum placement placement;
    uint64_t chunk_bytes;
    uint32_t slots;        /* members that it has when whole, without spares */
    uint32_t data_members; /* chunks of data in one stripe */
    uint32_t missing;      /* of its slots */
    char state[24];        /* "clean", "suspended" */
    char activity[24];     /* follows "is": "rebuilding", "resyncing", "being checked" */
    double done_pct;       /* of the activity */
    struct buffer backing_file;
    char unseen[96]; /* what could not be learnt, and why */

    /* As a disk. */
    char model[96], serial[96], firmware[32];
    char write_cache[16]; /* "write back" or "write through" */
    bool rotational;
    struct disk_link link;

    struct queue_settings queue;
    LIST(struct layer) members; /* in the order of their slots */
};

/* A stack is its top layer. One that is held as `const struct layer *` came from schema_share(). */
extern const struct schema layer_schema;

struct stack_entry {
    const struct layer *layer, *parent;
    unsigned depth;
    uint64_t one_of;  /* it is one of so many at its level */
    bool behind_file; /* under a loop device's file, so it holds much else */
};

typedef LIST(struct stack_entry) layer_list;

/* Every layer, each before its members; none for NULL. The caller frees the items. */
layer_list stack_layers(const struct layer *stack);

/* Whether each place in the two holds a disk of the same serial, or of none. */
bool stacks_have_same_disks(const struct layer *one, const struct layer *other);

/* Says which array in the stack is degraded or busy with itself, or leaves the text empty. */
void stack_array_state(const struct layer *stack, char text[ARRAY_STATE_SIZE]);

/* The first layer that is sent no flushes, as it claims to have no volatile cache; or NULL. */
const struct layer *stack_write_through(const struct layer *stack);

/* The kernel's counts for one layer, whoever caused them. */
struct layer_counters {
    bool known;
    bool times_pooled; /* reads and writes have no `ns` of their own, only queued_ns together */
    struct direction_counters {
        uint64_t requests, merges, bytes;
        uint64_t ns; /* that the requests took, added up */
    } read, write, trim;
    uint64_t busy_ns;   /* with any request in flight */
    uint64_t queued_ns; /* the same, weighted by how many */
    uint64_t clock_ns;  /* when they were read */
};

/* One for each entry of stack_layers(), in that order. */
typedef LIST(struct layer_counters) counter_list;

#endif
