#include "compat/fio/fio_placement.h"

static struct priority_shares shares_of(const struct fio_job *job)
{
    struct priority_shares asked = job->cmdprio_bssplit, shares = {0};
    for (enum io_op op = IO_READ; !job->cmdprio_bssplit.count && op < DRAWN_OPS; op++)
        asked.items[asked.count++] =
            (struct priority_share){.op = op, .pct = (uint32_t)job->cmdprio_percentage[op]};
    for (unsigned i = 0; i < asked.count; i++) {
        struct priority_share share = asked.items[i];
        uint64_t io_class = job->cmdprio_class[share.op];
        if (!share.priority)
            share.priority =
                priority_of(io_class ? io_class : IO_CLASS_REALTIME, job->cmdprio[share.op]);
        if (share.pct > 0 && fio_job_does(job, share.op))
            shares.items[shares.count++] = share;
    }
    return shares;
}

static bool set_shares(const struct fio_job *job, struct load *load, struct error *error)
{
    struct priority_shares shares = shares_of(job);
    if (job->cmdprio_bssplit.count &&
        (job->cmdprio_percentage[IO_READ] || job->cmdprio_percentage[IO_WRITE]))
        return FAIL(error, ERROR_USAGE, "give either it or cmdprio_percentage");
    if (shares.count && job->ioengine.value != ENGINE_AIO && job->ioengine.value != ENGINE_URING)
        return FAIL(error, ERROR_USAGE, "it needs ioengine=libaio or io_uring");
    if (shares.count && fio_job_does(job, IO_TRIM))
        return FAIL(error, ERROR_USAGE, "not supported in a job that trims");
    /* Under verify_only the load reads where the job would have written. */
    if (!job->verify_only || !fio_job_does(job, IO_WRITE))
        priority_shares_format(&shares, load->priority_shares);
    return true;
}

static void set_nodes(const struct fio_job *job, struct load *load)
{
    const struct fio_memory_policy *policy = &job->numa_mem_policy;
    load->numa_mem_policy = policy->mode.value;
    TEXT_COPY(load->numa_mem_nodes, policy->nodes ? policy->nodes : "");
    if (job->numa_cpu_nodes) {
        TEXT_COPY(load->numa_cpu_nodes, job->numa_cpu_nodes);
        load->cpus[0] = '\0';
    }
}

bool fio_set_placement(const struct fio_job_set *set, const struct fio_job *job,
                       struct load_spec *spec, struct error *error)
{
    struct load *load = &spec->load;
    load->poll = job->hipri;
    spec->poll_optional = job->hipri && (text_equal(job->ioengine.word, "pvsync2") ||
                                         (job->ioengine.value == ENGINE_URING && job->direct));
    load->nice = job->nice;
    if (fio_job_setting(set, job, "prio") || fio_job_setting(set, job, "prioclass")) {
        load->io_class = job->prioclass ? (enum io_class)job->prioclass : IO_CLASS_BEST_EFFORT;
        load->io_level = (uint32_t)job->prio;
    }
    if (job->cgroup) {
        TEXT_COPY(load->cgroup, job->cgroup);
        load->cgroup_weight = (uint32_t)job->cgroup_weight;
        load->keeps_cgroup = job->cgroup_nodelete;
    }
    set_nodes(job, load);
    return set_shares(job, load, error) ||
           fio_job_blame(set, job,
                         job->cmdprio_bssplit.count ? "cmdprio_bssplit" : "cmdprio_percentage",
                         error);
}

void fio_note_placement(const struct fio_job *job, message_list *notes)
{
    if (job->cgroup_weight && !job->cgroup)
        message_add(notes, "%s: cgroup_weight does nothing without cgroup, as in fio.", job->name);
    if (job->cpus_allowed && job->numa_cpu_nodes)
        message_add(notes, "%s: numa_cpu_nodes takes the place of cpus_allowed, as in fio.",
                    job->name);
}
