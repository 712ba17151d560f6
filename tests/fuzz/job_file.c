/* fio's job files and command lines, as far as their loads. Nothing is run or made. */
#include "compat/fio/input/job_file.h"
#include "compat/fio/input/fio_arguments.h"
#include "compat/fio/output/fio_wording.h"
#include "fuzz.h"

static void translate(struct fio_job_set *set, const string_list *idle_flags)
{
    fio_clones clones = {0};
    message_list notes = {0};
    struct buffer text = {0};
    struct error error = {0};
    bool ok = fio_make_clones(set, false, &clones, &notes, &error);
    FOR_EACH (struct fio_clone, clone, clones) {
        clone->spec.on = fio_clone_path(set, clone);
        ok = ok && fio_clone_set_range(set, clone, clone->index % 2 ? 0 : GIB, &error);
        MUST(!ok || clone->job->verify_only ||
             load_spec_writes(&clone->spec) ==
                 (fio_job_does(clone->job, IO_WRITE) || fio_job_does(clone->job, IO_TRIM)));
    }
    must_be_explained(ok, &error);
    if (ok)
        fio_write_command(set, &clones, idle_flags, &text);
    MUST(!strchr(buffer_text(&text), '\033'));
    buffer_free(&text);
    free(clones.items);
    free(notes.items);
}

static void as_job_file(const uint8_t *data, size_t size)
{
    struct buffer text = {as_text(data, size), size, size + 1};
    struct fio_job_set set = {0};
    struct fio_reader reader;
    struct error error = {0};
    fio_reader_open(&reader, &set, NULL);
    /* An include would open whatever path the fuzzer thinks of. */
    if (!strstr(text.data, "include")) {
        bool ok = job_file_parse(&reader, "job.fio", &text, &error);
        must_be_explained(ok, &error);
        if (ok)
            translate(&set, &(string_list){0});
    }
    fio_reader_close(&reader);
    fio_job_set_free(&set);
    buffer_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int count;
    char **words = as_arguments(data, size, &count);
    struct fio_arguments arguments;
    struct error error = {0};
    bool ok = fio_arguments_parse(count, words, &arguments, false, &error), consented = false;
    must_be_explained(ok, &error);
    for (int i = 1; i < count; i++)
        consented |= strstr(words[i], "-rawio-overwrite") != NULL;
    MUST(consented ||
         (!arguments.request.overwrite && arguments.request.overwrite_serials.count == 0));
    if (ok)
        translate(&arguments.set, &arguments.idle_flags);
    fio_arguments_free(&arguments);
    free(words[0]);
    free(words);
    as_job_file(data, size);
    return 0;
}
