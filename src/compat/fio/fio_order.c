#include "compat/fio/fio_order.h"

#include "base/arith.h"

void fio_set_order(const struct fio_job *job, struct load *load)
{
    load->gap = job->rw.gap;
    load->step_back = job->rw.step_back;
    load->steps_from_end = load->step_back > 0;
    if (test_is_sequential(load->test) || load->sequential_pct == 100)
        return;
    load->zipf_theta = job->random_distribution.zipf_theta;
    TEXT_COPY(load->skew, job->random_distribution.skew);
    /* fio counts a trim and its write as two, and only the trim can jump. */
    uint64_t run = job->rw.run_length;
    run /= job->rw.value == FIO_RANDTRIMWRITE && run % 2 == 0 ? 2 : 1;
    if (run <= 1)
        return;
    load->run_length = (uint32_t)run;
    load->run_in_place = job->rw_sequencer.value;
    load->stream_per_op = fio_job_is_mixed(job);
}

/*
 * fio goes round again only where a gap takes it past the end of the whole file. At any other end
 * of the range it stops, and a mix stops with the first of its streams.
 */
uint64_t fio_gapped_bytes(const struct load_spec *spec, uint64_t size, uint64_t whole)
{
    const struct load *load = &spec->load;
    uint64_t files = max_u64(1, load->file_count), range = spec->size.bytes / files;
    uint64_t record = (uint64_t)record_sizes_mean(&spec->records);
    if (load->step_back || record > range)
        return size;
    uint64_t records = (range - record) / (record + load->gap) + 1;
    uint64_t next = records * (record + load->gap);
    if (spec->offset.bytes == 0 && next - load->gap < range &&
        next >= max_u64(range, whole / files))
        return size;
    uint64_t most_pct = max_u64(load->mix.read_pct, 100 - load->mix.read_pct);
    return min_u64(size, (uint64_t)((double)(records * record * files) * 100 / (double)most_pct));
}
