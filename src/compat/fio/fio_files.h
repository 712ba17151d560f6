/* The jobs' files and devices: their ranges, and which are missing or too short. */
#ifndef RAWIO_COMPAT_FIO_FIO_FILES_H
#define RAWIO_COMPAT_FIO_FIO_FILES_H

#include "compat/fio/fio_clones.h"
#include "target/extend.h"

struct fio_file {
    const char *path;
    bool regular, missing;
    uint64_t found_size, size;      /* now, and as the jobs need it */
    const struct fio_job *maker;    /* the job that needs it longer, or NULL */
    const struct fio_clone *filler; /* the first with fill_device, or NULL */
    bool scattered; /* a job writes it in a way that does not tell where its data ends */
    bool fill;      /* the jobs need data in it, not only room */
    bool verified;  /* a job checks what it holds, so no data may be made up */
    bool lacking;   /* and it ends before that job's range does */
    bool written;   /* by a job */
    bool unlink;
    bool extended;
    bool on_open;                  /* a worker makes it */
    bool may_fill_up;              /* by a job that expects to run out of room */
    bool one_of_many;              /* of a job that has several */
    bool open_ended;               /* fill_device gave it the size of its file system */
    bool filled;                   /* to its end */
    struct file_identity identity; /* as found, or as made */
    struct extension extension;
    directory_list made; /* on the way to it */
};

typedef struct {
    struct fio_file *items;
    size_t count;
    struct string_map numbers;    /* by path, from 1 */
    struct string_map to_fill;    /* the same by identity, of those that are to be filled */
    LIST(load_files) lists;       /* that loads point to */
    directory_list directories;   /* likewise */
    struct file_to_make *to_make; /* one for each file, or NULL */
} fio_files;

static inline size_t fio_to_make_size(const fio_files *files)
{
    return files->count * sizeof *files->to_make;
}

/* Of a path that has been looked at. */
struct fio_file *fio_file_named(fio_files *files, const char *path);

/* Gives each clone its files and their ranges. It only looks. */
bool fio_files_find(struct fio_job_set *set, fio_clones *clones, fio_files *files,
                    struct error *error);

/* Aims the load at them. */
void fio_give_files(struct load_spec *spec, load_files list);

/* Makes a fault of what each verified file lacks. False, with ERROR_VERDICT, if there is any. */
bool fio_files_check_lengths(const fio_clones *clones, struct document *document,
                             struct error *error);

void fio_files_free(fio_files *files);

#endif
