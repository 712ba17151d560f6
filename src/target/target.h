/* The thing under test. One function opens it for writing, and the guard is inside. */
#ifndef RAWIO_TARGET_TARGET_H
#define RAWIO_TARGET_TARGET_H

#include <sys/stat.h>

#include "base/span.h"
#include "load/load_spec.h"
#include "platform/volume.h"
#include "result/facts.h"
#include "result/observer.h"
#include "target/consent.h"

/* How much of a range is read before it is written without consent. */
enum guard_reading { GUARD_AUTO, GUARD_FULL, GUARD_SAMPLES };
extern const char *const guard_reading_names[];

static inline bool guard_reads_first(enum guard_reading guard, bool sure_to_overwrite)
{
    return guard == GUARD_FULL || (guard == GUARD_AUTO && sure_to_overwrite);
}

/* What holds for every file of a file system, so that many files need it read once. */
struct file_system_facts {
    dev_t device;
    struct target_facts facts; /* of no kind at first */
};

struct target_access {
    bool write;
    bool cached;      /* otherwise direct I/O, or an error */
    bool dry_run;     /* judge as for real, but ask nothing, make nothing and leave it read-only */
    bool any_size;    /* a regular file need not have one whole block */
    bool may_fill_up; /* a file's holes need not fit in its file system */
    bool one_of_many; /* a file, of which a quick check need not name the user */
    bool widen; /* a range that splits a block takes in all of it, or all that a file has of it */
    enum guard_reading guard;
    bool overwrite;
    const string_list *overwrite_serials; /* may be NULL */
    /*
     * Only for a script written for another program; else NULL. Such a script may also hold a file
     * open that has no data, and may give ranges of one file to several runs.
     */
    struct consent *script;
    struct extent offset, size; /* as asked for */
    span_list parts;            /* if not empty, only these parts of that range will be written */
    uint32_t streams;           /* so many sequential writers start evenly spread over each part */
    uint32_t slice, slices;     /* slices > 0: take and lock only this part of that range */
    uint64_t stall_ns;          /* for opening it, the guard's own reads, and closing it */
    struct file_system_facts *last_file_system; /* optional: used if it fits, and else replaced */
    const struct observer *observer;            /* to ask for the target's name */
    /*
     * Optional, as for a run that is resumed: whether a 512-byte sector that is neither blank nor
     * rawio's may be overwritten all the same. `sector` is NULL if it cannot be read. Runs in a
     * worker, so it can change nothing.
     */
    bool (*excuses)(const void *context, uint64_t offset, const unsigned char *sector);
    const void *excuses_context;
};

struct target {
    int fd;
    int guard_fd; /* read-only, for the guard; of an NVMe namespace, its block node */
    int claim_fd; /* keeps the kernel from mounting a device while it is written */
    bool writable;
    bool direct;
    bool hung;             /* set by whoever left a worker in it: target_close() must not wait */
    bool scratch;          /* a nameless file in a directory, writable, with room but no data yet */
    bool given_up;         /* the user has consented to lose what it holds */
    char caller[96];       /* the script's process that holds it open; then no consent counts */
    bool changed;          /* by another program, at some time between its uses */
    bool all_read;         /* the guard has read all that will be written */
    double read_rate;      /* the guard's, in bytes a second; 0 if it is not known */
    double unpaused_rate;  /* the same, as read_rate_unpaused() has it */
    uint64_t offset, size; /* the range to test: whole logical blocks, unless it was widened */
    uint32_t nvme_namespace;
    uint64_t stall_ns; /* for the calls of device_calls.h */
    uint64_t room;     /* of its file system's free space, that writing it will take */
    struct stat node;  /* as it was when it was opened */
    struct target_facts facts;
};

/*
 * ERROR_USAGE for a range that cannot be; ERROR_REFUSED for a refusal or a target that cannot be
 * opened; ERROR_FAILED if it hangs. After a failure there is nothing to close.
 */
bool target_open(struct target *target, const char *path, const struct target_access *access,
                 struct error *error);
void target_close(struct target *target);

/* Closes an open regular file, and keeps all that is known of it. target_close() is still due. */
void target_suspend(struct target *target);

/*
 * Opens the same inode again, with the access that it had. One that is to be written must be free
 * again and keep its size, and if it has changed meanwhile, its contents are judged again. It stays
 * suspended after a failure.
 */
bool target_resume(struct target *target, const struct target_access *access, struct error *error);

/*
 * Before and after the writes to an open file that is watched (changes.h). Its lock binds only
 * those who ask, so if it has changed, its contents are judged again.
 */
bool target_guard_again(struct target *target, const struct target_access *access,
                        struct error *error);
void target_note_own_writes(struct target *target);

/* Closes guard_fd of a resumed file, unless a lock depends on it. */
void target_close_guard(struct target *target, const struct target_access *access);

/*
 * A second descriptor, with flags of its own, for the very node that the guard judged. It is
 * writable only if the target is. -1 on failure.
 */
int target_reopen(const struct target *target, bool cached, enum write_sync write_sync,
                  struct error *error);

int target_open_flags(bool writable, enum write_sync write_sync);

/* All that can be learnt by reading, contents and users included. It makes and keeps nothing. */
bool target_inspect(const char *path, uint64_t stall_ns, struct target_facts *facts,
                    struct error *error);

/* The machine's disks, as far as they can be described without opening any. */
bool target_list_disks(uint64_t stall_ns, target_list *disks, struct error *error);

/* The file system that holds an open directory, and the disk under it. */
bool target_describe_directory(int directory_fd, const char *path, struct target_facts *facts);

/* The ID when none is given: the base name, less the r of a BSD raw node. */
void target_default_id(const char *path, char id[ID_LIMIT]);

/* ERROR_REFUSED if it cannot be flushed, for a test that times flushes or relies on them. */
bool target_check_flush(const struct target *target, struct error *error);

/* False where there are none, or where they would miss our own I/O. Does no I/O on the target. */
bool target_counters(const struct target *target, struct disk_counters *counters);

/* Which kind of target the node is; refuses those that are none. */
bool target_kind_of(const char *path, const struct stat *node, enum target_kind *kind,
                    struct error *error);

#endif
