#include "analysis/peers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/terms.h"
#include "base/units.h"

#define LEAST_REQUESTS 30
#define LEAST_NS 2e7 /* of all its requests: Linux counts in milliseconds */
#define LEAST_LATENCY_RATIO 1.5
#define LEAST_COST_RATIO 1.2
#define LEAST_COST_RATIO_AT_A_CAP 4.5
#define QUICK_PERCENTILE 5
#define LEAST_TIMES_QUICK 3
#define LIKE_WORK 1.25
#define STRAY_SHARE 0.05 /* of the work: metadata, and other programs' probes */
#define MOST_NAMED 4

struct finding {
    struct worked_member slow, usual;
    const struct layer *volume;
    bool outdone;
    double usual_ns; /* that the usual peer would take for one of its requests */
};

typedef LIST(struct finding) finding_list;

static bool holds_data(enum member_role role)
{
    return role == ROLE_UNKNOWN || role == ROLE_DATA || role == ROLE_MIRROR || role == ROLE_PATH;
}

/* A disk's own counters are taken, since only they show what others do on its other partitions. */
static worked_list peers_in(const struct layer *volume, const struct result *result)
{
    worked_list peers = members_at_work(result->target.stack, volume, &result->members);
    size_t kept = 0;
    FOR_EACH (const struct worked_member, peer, peers)
        if (holds_data(peer->role))
            peers.items[kept++] = *peer;
    peers.count = kept;
    return peers;
}

static double request_ns(const struct member_figures *member)
{
    return (double)member->did.read.ns + (double)member->did.write.ns;
}

static double mean_queue(const struct member_figures *member)
{
    return request_ns(member) / (double)member->did.clock_ns;
}

/* Linux calls a whole clock tick busy for one short request. */
static double busy_share(const struct member_figures *member)
{
    return fmin(member->busy_pct / 100, mean_queue(member));
}

/* As they were sent: a queue that is longer merges more. */
static double request_size(const struct direction_counters *did)
{
    return (double)did->bytes / ((double)did->requests + (double)did->merges);
}

/* What `usual` would take for this work; NAN if that is more than its own, or of another size. */
static double time_at_pace(const struct direction_counters *work,
                           const struct member_figures *whole,
                           const struct direction_counters *usual)
{
    if ((double)work->bytes <= STRAY_SHARE * (double)whole->bytes &&
        (double)work->requests <=
            STRAY_SHARE * (double)whole->ios + LIKE_WORK * (double)usual->requests)
        return (double)work->ns;
    double size = request_size(work) / request_size(usual);
    double most = LIKE_WORK + 3 / sqrt((double)work->requests);
    bool alike = (double)work->bytes <= most * (double)usual->bytes && size <= LIKE_WORK &&
                 size >= 1 / LIKE_WORK;
    return alike ? (double)usual->ns * (double)work->bytes / (double)usual->bytes : NAN;
}

/*
 * How many times its peer's capacity a byte costs it, at the least. Latency cannot say: a deep
 * queue gathers on a member that is slower by a hair. Idle time can. Where members work in parallel
 * and are never idle, a random load that keeps a queue of Q uses about Q / (1 + Q) of one at most.
 */
static double cost_ratio(const struct member_figures *member, const struct member_figures *usual,
                         bool random)
{
    double queue = mean_queue(member), usual_queue = mean_queue(usual);
    double by_queue = queue / (1 + queue) / (usual_queue / (1 + usual_queue));
    return fmax(busy_share(member) / busy_share(usual), random ? by_queue : 0) *
           (double)usual->bytes / (double)member->bytes;
}

/* The share of its time that is left without the longest wait, which one pause may have caused. */
static double share_without_pause(const struct member_figures *member, const struct result *result)
{
    return 1 - (double)result->latency_ns.max * fmax(1, mean_queue(member)) / request_ns(member);
}

static double quick_latency_ns(const struct result *result)
{
    const struct latency *latency =
        result->service_ns.max > 0 ? &result->service_ns : &result->latency_ns;
    double all = 0, below = 0;
    FOR_EACH (const struct bucket, bucket, latency->buckets)
        all += (double)bucket->count;
    FOR_EACH (const struct bucket, bucket, latency->buckets)
        if ((below += (double)bucket->count) >= all * QUICK_PERCENTILE / 100)
            return (double)bucket->ns;
    return INFINITY;
}

/*
 * A peer that answers some requests at once, and yet is busy, is at times held to a rate itself.
 * Under equal caps, chance decides which member runs out of credit and gathers the queue.
 */
static double least_cost_ratio(const struct finding *finding, const struct result *result)
{
    const struct member_figures *usual = finding->usual.figures;
    if (finding->outdone)
        return LEAST_COST_RATIO;
    double busy_ns = busy_share(usual) * (double)usual->did.clock_ns / (double)usual->ios;
    return busy_ns > LEAST_TIMES_QUICK * quick_latency_ns(result) ? LEAST_COST_RATIO_AT_A_CAP
                                                                  : LEAST_COST_RATIO;
}

static bool is_slow(struct finding *finding, const struct result *result)
{
    const struct member_figures *member = finding->slow.figures, *usual = finding->usual.figures;
    double usual_ns = time_at_pace(&member->did.read, member, &usual->did.read) +
                      time_at_pace(&member->did.write, member, &usual->did.write);
    finding->usual_ns = usual_ns / (double)member->ios;
    /* A mirror sends a slow leg less, but keeps it busy. One that it passes over gets odd jobs. */
    bool passed_over =
        member->bytes < usual->bytes / 2 && busy_share(member) < busy_share(usual) / 2;
    bool trimmed_more =
        (double)member->did.trim.ns > STRAY_SHARE * request_ns(member) &&
        (double)member->did.trim.requests > LIKE_WORK * (double)usual->did.trim.requests;
    double chance = 1 / sqrt((double)member->ios);
    double kept = share_without_pause(member, result);
    return !passed_over && !trimmed_more && request_ns(member) >= LEAST_NS &&
           kept * request_ns(member) >= LEAST_LATENCY_RATIO * usual_ns &&
           cost_ratio(member, usual, !job_is_sequential(&result->job)) >=
               least_cost_ratio(finding, result) + chance;
}

/* Then chance is no excuse: a quicker peer did much more, or mirrored the very same writes. */
static bool is_outdone(const struct member_figures *member, const worked_list *peers,
                       const struct layer *volume)
{
    bool has_equals =
        member->did.read.bytes == 0 &&
        (volume->placement == PLACEMENT_MIRROR || volume->placement == PLACEMENT_STRIPED_MIRROR);
    FOR_EACH (const struct worked_member, peer, *peers) {
        const struct member_figures *other = peer->figures;
        if (LEAST_LATENCY_RATIO * (double)other->mean_latency_ns <=
                (double)member->mean_latency_ns &&
            ((double)other->bytes > LIKE_WORK * (double)member->bytes ||
             (has_equals && other->bytes == member->bytes)))
            return true;
    }
    return false;
}

static int by_latency(const void *a, const void *b)
{
    uint64_t one = ((const struct worked_member *)a)->figures->mean_latency_ns,
             other = ((const struct worked_member *)b)->figures->mean_latency_ns;
    return (one > other) - (one < other);
}

static void find_slow(const struct layer *volume, const worked_list *peers,
                      const struct result *result, finding_list *findings)
{
    worked_list active = {0};
    FOR_EACH (const struct worked_member, peer, *peers)
        if (peer->figures->ios >= LEAST_REQUESTS && peer->figures->bytes > 0 &&
            peer->figures->did.clock_ns > 0)
            *LIST_ADD(active) = *peer;
    if (active.count > 1) {
        size_t median = (active.count - 1) / 2;
        qsort(active.items, active.count, sizeof *active.items, by_latency);
        for (size_t i = active.count - 1; i > median; i--) {
            struct finding finding = {active.items[i], active.items[median], volume,
                                      is_outdone(active.items[i].figures, &active, volume), 0};
            if (is_slow(&finding, result))
                *LIST_ADD(*findings) = finding;
        }
    }
    free(active.items);
}

/* A volume may be slow because its member is, and a leg because it reads for one that is. */
static bool is_explained(const struct finding *finding, const finding_list *findings)
{
    FOR_EACH (const struct finding, other, *findings)
        if (other->volume == finding->slow.layer ||
            (other->volume == finding->volume &&
             finding->volume->placement == PLACEMENT_STRIPED_MIRROR &&
             (double)finding->slow.figures->did.read.bytes >
                 LIKE_WORK * (double)other->slow.figures->did.read.bytes))
            return true;
    return false;
}

static void add_identity(struct buffer *out, const struct layer *layer)
{
    buffer_add(out, layer->name);
    if (layer->serial[0])
        buffer_format(out, " (serial %s)", layer->serial);
}

static double slowness(const struct finding *finding)
{
    return (double)finding->slow.figures->mean_latency_ns / fmax(1, finding->usual_ns);
}

static void warn_slow(const struct finding *worst, const finding_list *findings,
                      struct result *result)
{
    const struct member_figures *member = worst->slow.figures, *usual = worst->usual.figures;
    struct buffer who = {0}, others = {0};
    size_t count = 0;
    add_identity(&who, worst->slow.layer);
    FOR_EACH (const struct finding, other, *findings)
        if (other != worst && !is_explained(other, findings) && ++count < MOST_NAMED) {
            buffer_add(&others, count == 1 ? " Also slow: " : ", ");
            add_identity(&others, other->slow.layer);
        }
    if (count >= MOST_NAMED)
        buffer_format(&others, " and %zu more", count - MOST_NAMED + 1);
    warning_give(
        &result->warnings, "slow-member",
        BRIEF(count > 0 ? "several" : "one", slowness(worst), worst->slow.layer->name,
              worst->slow.layer->serial),
        "%s took %s a request, where its peers in %s took %s for like work. It was busy "
        "%.0f%% of the time, and they %.0f%%. Read it alone to confirm that, and check its "
        "SMART data and its cable. If a second run names another, each has a cap on its rate.%s%s",
        who.data, latency_label((double)member->mean_latency_ns).text, worst->volume->name,
        latency_label(worst->usual_ns).text, member->busy_pct, usual->busy_pct,
        buffer_text(&others), count > 0 ? "." : "");
    buffer_free(&who);
    buffer_free(&others);
}

static void name_slowest(const finding_list *findings, struct result *result)
{
    const struct finding *worst = NULL;
    FOR_EACH (const struct finding, finding, *findings)
        if (!is_explained(finding, findings) && (!worst || slowness(finding) > slowness(worst)))
            worst = finding;
    if (!worst)
        return;
    struct slow_member *slow = &result->slow_member;
    TEXT_COPY(slow->name, worst->slow.layer->name);
    TEXT_COPY(slow->parent, worst->volume->name);
    TEXT_COPY(slow->serial, worst->slow.layer->serial);
    slow->mean_latency_ns = worst->slow.figures->mean_latency_ns;
    slow->peer_latency_ns = (uint64_t)fmin(worst->usual_ns, 0x1p63);
    warn_slow(worst, findings, result);
}

/* A mirror may read from one leg, and a path may stand by. */
static size_t members_due(const struct layer *volume, size_t peers)
{
    if (volume->placement == PLACEMENT_LINEAR || volume->placement == PLACEMENT_STRIPE)
        return peers;
    bool striped =
        volume->placement == PLACEMENT_STRIPED_MIRROR || volume->placement == PLACEMENT_PARITY;
    return striped && volume->data_members <= peers ? volume->data_members : 0;
}

/* In RAID 10's near layout, neighbours hold the same chunks, and count as one. */
static size_t members_reached(const struct layer *volume, const worked_list *peers, double stray)
{
    bool has_copies = text_starts_with(volume->layout, "near") && peers->count == volume->slots &&
                      volume->data_members > 0 && volume->slots % volume->data_members == 0;
    size_t copies = has_copies ? volume->slots / volume->data_members : 1, reached = 0, next = 0;
    for (size_t i = 0; i < peers->count; i++)
        if (i >= next && (double)peers->items[i].figures->bytes > stray) {
            reached++;
            next = (i / copies + 1) * copies;
        }
    return reached;
}

static void explain_uneven(const struct layer *volume, const struct job *job, struct buffer *out)
{
    uint64_t stripe = volume->chunk_bytes * volume->data_members;
    if (volume->placement == PLACEMENT_LINEAR)
        buffer_add(out, "It puts its members one after another, so only a load that is spread "
                        "over all of it uses them all. A stripe would share any load.");
    else if (job->size < stripe)
        buffer_format(out, "The range of %s is shorter than one stripe of %s. Raise %s.",
                      size_label(job->size).text, size_label(stripe).text, term(TERM_SIZE));
    else if (!job_is_sequential(job) && job->load.align > volume->chunk_bytes && stripe > 0)
        buffer_format(out,
                      "Offsets at multiples of %s fall on the same chunks of each %s stripe. "
                      "Lower %s.",
                      size_label(job->load.align).text, size_label(stripe).text, term(TERM_ALIGN));
    else
        buffer_add(out, "Spread the offsets over whole stripes, or use a smaller chunk.");
}

static void warn_uneven(const struct layer *volume, const worked_list *peers, struct result *result)
{
    double most = 0, all = 0, reached_bytes = 0, ios = 0;
    FOR_EACH (const struct worked_member, peer, *peers) {
        most = fmax(most, (double)peer->figures->bytes);
        all += (double)peer->figures->bytes;
        ios += (double)peer->figures->ios;
    }
    /* What others moved on one member is no measure of the load's share. */
    double stray = STRAY_SHARE * fmin(most, (double)result->bytes / (double)peers->count);
    size_t reached = 0;
    struct buffer names = {0}, cause = {0};
    FOR_EACH (const struct worked_member, peer, *peers)
        if ((double)peer->figures->bytes > stray) {
            reached_bytes += (double)peer->figures->bytes;
            if (reached++ < MOST_NAMED)
                buffer_format(&names, "%s%s", reached > 1 ? ", " : "", peer->layer->name);
        }
    bool enough = fmin(ios, (double)result->ios) >= LEAST_REQUESTS * (double)peers->count &&
                  all >= (double)result->bytes / 2;
    if (enough && reached > 0 &&
        members_reached(volume, peers, stray) < members_due(volume, peers->count)) {
        explain_uneven(volume, &result->job, &cause);
        warning_give(
            &result->warnings, "uneven",
            BRIEF(.figure = 100 * (double)reached / (double)peers->count, .subject = volume->name),
            "%.0f%% of the bytes went to %zu of the %zu members of %s (%s%s), so these are "
            "not the whole volume's figures. %s",
            floor(100 * reached_bytes / all), reached, peers->count, volume->name, names.data,
            reached > MOST_NAMED ? ", ..." : "", cause.data);
    }
    buffer_free(&names);
    buffer_free(&cause);
}

void judge_members(struct result *result)
{
    result->slow_member = (struct slow_member){0};
    if (result->members.count < 2)
        return;
    finding_list findings = {0};
    layer_list layers = stack_layers(result->target.stack);
    FOR_EACH (const struct stack_entry, entry, layers) {
        const struct layer *volume = entry->layer;
        if (volume->placement == PLACEMENT_UNKNOWN)
            continue;
        worked_list peers = peers_in(volume, result);
        /* A rebuild gives each member work of its own. */
        if (!volume->activity[0] && !warning_find(&result->warnings, "rebuilding")) {
            find_slow(volume, &peers, result, &findings);
            warn_uneven(volume, &peers, result);
        }
        free(peers.items);
    }
    name_slowest(&findings, result);
    free(findings.items);
    free(layers.items);
}
