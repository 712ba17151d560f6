#include "analysis/links.h"

#include <math.h>
#include <stdlib.h>

#include "base/units.h"

/* Of the line rate. Packet headers take the rest, and on USB 2 so does polling. */
#define FULL_SHARE 0.8
#define USB_2_FULL_SHARE 0.55
#define USB_2_BYTES_PER_S 60000000
#define LEAST_SECONDS 0.25
#define LEAST_BUSY_SHARE 0.5

static const char *const link_words[] = {[LINK_UNKNOWN] = "unknown",
                                         [LINK_PCIE] = "PCIe",
                                         [LINK_SATA] = "SATA",
                                         [LINK_SAS] = "SAS",
                                         [LINK_USB] = "USB"};

static const struct disk_traffic *traffic_of(const traffic_list *traffic, const struct layer *disk)
{
    FOR_EACH (const struct disk_traffic, each, *traffic)
        if (text_equal(each->disk->name, disk->name))
            return each;
    return NULL;
}

void traffic_add(traffic_list *traffic, const struct layer *stack, const counter_list *moved)
{
    layer_list layers = stack_layers(stack);
    for (size_t i = 0; i < layers.count && i < moved->count; i++) {
        const struct layer *disk = layers.items[i].layer;
        const struct layer_counters *did = &moved->items[i];
        double seconds = seconds_from_ns(did->clock_ns);
        if (disk->link.kind != LINK_UNKNOWN && did->known && !traffic_of(traffic, disk))
            *LIST_ADD(*traffic) = (struct disk_traffic){disk, (double)did->read.bytes / seconds,
                                                        (double)did->write.bytes / seconds,
                                                        seconds_from_ns(did->busy_ns) / seconds};
    }
    free(layers.items);
}

static bool is_below_its_best(const struct disk_link *link)
{
    return link->bytes_per_s > 0 && link->bytes_per_s < link->most_bytes_per_s;
}

bool links_may_be_idle(const struct layer *stack)
{
    layer_list layers = stack_layers(stack);
    bool found = false;
    FOR_EACH (const struct stack_entry, entry, layers)
        found |= entry->layer->link.kind == LINK_PCIE && is_below_its_best(&entry->layer->link);
    free(layers.items);
    return found;
}

/* SATA and USB 2 carry one direction at a time. */
static double rate_on_link(const struct disk_traffic *traffic, bool sata, uint64_t line_rate)
{
    return sata || line_rate <= USB_2_BYTES_PER_S ? traffic->read + traffic->written
                                                  : fmax(traffic->read, traffic->written);
}

/* A link that carried more than it can was not at that speed, or is emulated. */
static bool is_full(double rate, uint64_t line_rate)
{
    double share = line_rate <= USB_2_BYTES_PER_S ? USB_2_FULL_SHARE : FULL_SHARE;
    return line_rate > 0 && rate >= share * (double)line_rate && rate <= (double)line_rate;
}

static double own_rate(const struct disk_traffic *traffic, const struct disk_link *link)
{
    return rate_on_link(traffic, link->kind == LINK_SATA, link->bytes_per_s);
}

/* PCIe may slow down between the requests of a light load, and speed up for a heavy one. */
static bool is_slow(const struct layer *disk, const struct disk_traffic *traffic,
                    const struct result *result)
{
    if (!is_below_its_best(&disk->link) || disk->link.kind != LINK_PCIE)
        return is_below_its_best(&disk->link);
    if (!traffic)
        return result->job.load.rate == 0;
    bool may_rest = result->job.load.rate > 0 && traffic->busy_share < LEAST_BUSY_SHARE;
    double rate = own_rate(traffic, &disk->link);
    return !may_rest && rate > 0 && rate <= (double)disk->link.bytes_per_s;
}

static void warn_slow_link(const struct layer *disk, size_t count, struct result *result)
{
    const struct disk_link *link = &disk->link;
    struct buffer text = {0};
    buffer_format(&text, "The %s link of %s", link_words[link->kind], disk->name);
    if (disk->serial[0])
        buffer_format(&text, " (serial %s)", disk->serial);
    buffer_format(&text, " runs at %s (%s), and the disk can do %s (%s).", link->speed,
                  rate_label((double)link->bytes_per_s).text, link->most_speed,
                  rate_label((double)link->most_bytes_per_s).text);
    if (link->held_by[0])
        buffer_format(&text, " It is held back by %s.", link->held_by);
    buffer_add(&text, link->kind == LINK_PCIE ? " Reseat it, or move it to a faster or wider slot."
                                              : " Try another cable, or a faster port.");
    if (count > 1)
        buffer_format(&text, " In all, %zu disks have a slow link: rawio info shows them.", count);
    warning_give(&result->warnings, "slow-link",
                 BRIEF(.cause = count > 1 ? "several" : "one", .subject = disk->name,
                       .detail = link->held_by),
                 "%s", text.data);
    buffer_free(&text);
}

static void warn_own_link_full(const struct disk_traffic *traffic, const struct disk_link *link,
                               struct result *result)
{
    double rate = own_rate(traffic, link);
    if (is_full(rate, link->bytes_per_s))
        warning_give(
            &result->warnings, "link-bound", BRIEF(.figure = rate, .subject = traffic->disk->name),
            "%s moved %s, which is about all that its %s link of %s carries (%s before "
            "the protocol's share). The disk may be faster: only a faster link would show.",
            traffic->disk->name, rate_label(rate).text, link_words[link->kind], link->speed,
            rate_label((double)link->bytes_per_s).text);
}

static void warn_uplink_full(const struct uplink *uplink, const traffic_list *traffic,
                             struct result *result)
{
    struct disk_traffic sum = {0};
    size_t disks = 0;
    FOR_EACH (const struct disk_traffic, each, *traffic)
        FOR_EACH (const struct uplink, other, each->disk->link.uplinks)
            if (text_equal(other->name, uplink->name) && each->read + each->written > 0) {
                sum.read += each->read;
                sum.written += each->written;
                disks++;
            }
    double rate = rate_on_link(&sum, false, uplink->bytes_per_s);
    char who[48] = "The disk";
    if (disks > 1)
        TEXT_FORMAT(who, "Together, %zu disks", disks);
    if (is_full(rate, uplink->bytes_per_s))
        warning_give(
            &result->warnings, "link-bound", BRIEF(.figure = rate, .subject = uplink->name),
            "%s moved %s through %s, which is about all that its %s carries (%s before the "
            "protocol's share). %s",
            who, rate_label(rate).text, uplink->name, uplink->speed,
            rate_label((double)uplink->bytes_per_s).text,
            disks > 1 ? "Spread them over more controllers or ports."
                      : "Move it to a faster slot or port.");
}

void warn_links(const traffic_list *traffic, struct result *result)
{
    if (!result->complete || result->ios == 0)
        return;
    layer_list layers = stack_layers(result->target.stack);
    const struct layer *first_slow = NULL;
    size_t slow = 0;
    FOR_EACH (const struct stack_entry, entry, layers) {
        const struct layer *disk = entry->layer;
        if (disk->repeated || disk->link.kind == LINK_UNKNOWN)
            continue;
        const struct disk_traffic *own = traffic_of(traffic, disk);
        if (is_slow(disk, own, result) && slow++ == 0)
            first_slow = disk;
        if (!own || own->read + own->written == 0 || result->seconds < LEAST_SECONDS)
            continue;
        warn_own_link_full(own, &disk->link, result);
        FOR_EACH (const struct uplink, uplink, disk->link.uplinks)
            warn_uplink_full(uplink, traffic, result);
    }
    if (first_slow)
        warn_slow_link(first_slow, slow, result);
    free(layers.items);
}
