/* What a request and its loads ask of target_open(). */
#include "session/session.h"

static bool writes_a_pattern(const struct load_spec *spec)
{
    return spec->load.data_pattern[0] && load_spec_writes(spec);
}

/* A pattern has no stamp, so only a run that writes the same one knows that nothing is lost. */
static bool holds_a_loads_pattern(const void *context, uint64_t offset, const unsigned char *sector)
{
    const load_list *loads = context;
    FOR_EACH (const struct load_spec, spec, *loads) {
        if (!sector || !writes_a_pattern(spec))
            continue;
        struct data_pattern pattern = data_pattern_of(spec->load.data_pattern);
        pattern.origin = spec->offset.bytes;
        pattern.record = spec->records.max;
        if (data_pattern_fills(&pattern, sector, offset))
            return true;
    }
    return false;
}

static bool any_may_fill_up(const load_list *loads)
{
    FOR_EACH (const struct load_spec, spec, *loads)
        if (load_may_fill_up(&spec->load))
            return true;
    return false;
}

struct target_access session_access(const struct request *request, const struct observer *observer,
                                    bool write)
{
    return (struct target_access){
        .write = write,
        .cached = request->spec.load.cached,
        .dry_run = request->dry_run,
        .may_fill_up = any_may_fill_up(&request->loads),
        .guard = request->guard,
        .overwrite = request->overwrite,
        .overwrite_serials = &request->overwrite_serials,
        .script = request->script,
        .offset = request->spec.offset,
        .size = request->spec.size,
        .streams = write ? 1 : 0,
        .slice = request->rank.sliced ? request->rank.index : 0,
        .slices = request->rank.sliced ? request->rank.count : 0,
        .stall_ns = request_stall_ns(request),
        .observer = observer,
        .excuses = holds_a_loads_pattern,
        .excuses_context = &request->loads,
    };
}

struct target_access session_own_access(const struct session *session, bool write)
{
    struct target_access access = session->access;
    access.write = write;
    access.streams = write ? 1 : 0;
    return access;
}

void session_access_for_loads(struct target_access *access, const load_list *loads)
{
    access->excuses_context = loads;
    access->may_fill_up = any_may_fill_up(loads);
}

void session_begin_access(struct session *session)
{
    FOR_EACH (const struct load_spec, spec, session->request->loads)
        if (writes_a_pattern(spec))
            *LIST_ADD(session->pattern_loads) = *spec;
    session->access = session_access(session->request, session->observer, false);
    session->access.excuses_context = &session->pattern_loads;
    session->access.last_file_system = memory_zeroed(1, sizeof(struct file_system_facts));
}
