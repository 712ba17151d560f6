/* One disk's verdict and the findings behind it. Offsets count from the start of the target. */
#ifndef RAWIO_CMD_ACCEPT_ACCEPTANCE_H
#define RAWIO_CMD_ACCEPT_ACCEPTANCE_H

#include "cmd/accept/smart.h"
#include "result/document.h"
#include "result/facts.h"
#include "result/faults.h"
#include "result/verdict.h"
#include "result/warning.h"

#define NOTE_LIMIT 256
#define COMMAND_LIMIT (16 * PATH_LIMIT)

enum accept_mode { ACCEPT_FULL, ACCEPT_QUICK, ACCEPT_READ_ONLY, ACCEPT_VERIFY };

enum finish { FINISH_KEEP, FINISH_ZERO, FINISH_TRIM };

enum counterfeit_kind {
    COUNTERFEIT_NONE,
    COUNTERFEIT_WRAP,    /* writes past the real size land on lower addresses */
    COUNTERFEIT_DISCARD, /* writes past the real size vanish */
    COUNTERFEIT_PATCHY,  /* real and lost parts alternate */
    COUNTERFEIT_REJECT   /* writes past the real size fail */
};

/* Each is NULL-ended and in the order of its enum. */
extern const char *const accept_mode_names[], *const counterfeit_names[], *const finish_names[];

struct counterfeit {
    enum counterfeit_kind kind;
    uint64_t real_bytes;
};

/* Users know steps as phases. Times add up over the invocations of a resumed run. */
struct accept_step {
    char name[24]; /* probe, write, verify, retest, random-write, put-back, speed, restore, ... */
    uint32_t pass; /* of write and verify, from 1; otherwise 0 */
    bool complete;
    uint64_t bytes; /* read and written */
    uint64_t ios;
    double seconds;
    double user_seconds; /* of CPU */
    double sys_seconds;
};

/* A stretch of the range in the sequential passes. A figure of 0 was not measured. */
struct region {
    uint64_t offset;
    uint64_t length;
    double write_kib_per_s;
    double read_kib_per_s;
    uint64_t write_max_ns;
    uint64_t read_max_ns;
    bool slow; /* well below the trend of its neighbours */
};

/* The reads that took this long or longer, up to the next class. */
struct latency_class {
    uint64_t from_ns;
    uint64_t reads;
};

/* A partition that has faults, or the whole target where it has no partitions. */
struct volume_hit {
    char path[PATH_LIMIT];
    uint64_t offset, size_bytes;
    char holds[48];           /* "ext4 file system"; empty if that is not known */
    uint32_t ext_block_bytes; /* of ext2, ext3 or ext4; otherwise 0 */
};

/* The rows of the speed tests are in the document's results, under the same ID. */
struct acceptance {
    char id[ID_LIMIT];
    char note[NOTE_LIMIT];
    enum verdict verdict;
    enum accept_mode mode;
    bool resumed;
    char earlier_result[32]; /* when it finished, if this command only reports it again */
    bool finished;           /* no step is left to run */
    remark_list reasons;     /* for a verdict of fail or incomplete */
    remark_list blind_spots; /* what a run of this mode could not have found */
    uint64_t offset;         /* the range */
    uint64_t size_bytes;
    uint64_t usable_bytes;   /* of the range: less its faults, or a counterfeit's real size */
    uint64_t bytes_written;  /* of the range: a byte counts once a pass */
    uint64_t bytes_verified; /* read back and compared; in a surface scan, read */
    uint32_t passes;
    double seconds;
    double progress_pct;
    fault_list faults;       /* in order of offset */
    uint64_t unlisted_bytes; /* in faults for which the list had no room */
    fault_list rewritten;    /* only in the results of rawio 1.0: faults that a break excused */
    remark_list incidents;   /* each hang and disappearance */
    struct counterfeit counterfeit;
    LIST(struct volume_hit) volumes; /* after a surface scan, in order of offset */
    remark_list hit;                 /* what is known of the files there, and how to learn more */
    LIST(struct accept_step) steps;
    LIST(struct region) regions;
    double write_kib_per_s; /* of the sequential passes; 0 if there was none */
    double read_kib_per_s;
    uint64_t worst_ns;                       /* of any I/O */
    LIST(struct latency_class) read_latency; /* of the sequential passes */
    fault_list weak_sectors;                 /* slow to read, and slow again when read later */
    enum finish left_holding;                /* once --finish has been carried out and checked */
    uint32_t pid;                            /* from --status: the process of a run that is live, */
    double seconds_left;                     /* and its estimate at the last checkpoint */
    struct smart smart_before;
    struct smart smart_after;
    struct smart_record smart;
    double peak_temperature_c; /* 0: not known */
    warning_list warnings;
    char bad_blocks[6 * PATH_LIMIT]; /* a sentence on the list that --bad-blocks saved */
    char resume_command[COMMAND_LIMIT];
    bool needs_consent; /* without --overwrite, that command would stop at the same sector */
    struct target_facts target;
};

extern const struct schema acceptance_schema, latency_class_schema, counterfeit_schema,
    accept_step_schema;

/* Whether --max-faults ended the run before it had been over the whole range. */
bool acceptance_has_unreached(const struct acceptance *acceptance);

SECTION_ITEMS(struct acceptance, acceptance_list, acceptances_of, acceptance_section)

#endif
