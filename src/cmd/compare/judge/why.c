#include "cmd/compare/judge/why.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/string_map.h"

/* A member must lag this much more than any on the faster side, to be why its side is slower. */
#define LEAST_EXTRA_LAG 1.25
/* A member that takes n times as long can cost no more than a factor of n, give or take this. */
#define LAG_SLACK 1.25

static const char *const trait_names[TRAITS] = {"level",       "layout", "chunk",       "members",
                                                "state",       "model",  "firmware",    "scheduler",
                                                "write cache", "link",   "file system", "kernel"};

typedef LIST(const struct layer *) layer_pointers;

struct parts {
    layer_pointers volumes, disks;
    bool unseen; /* there may be more of either */
};

/* The disk under a loop's backing file serves others too, and is no part of the volume. */
static void gather(const struct layer *layer, struct parts *parts)
{
    if (layer->repeated)
        return;
    bool is_disk =
        layer->kind == LAYER_DISK ||
        (layer->kind == LAYER_LOOP && (layer->backing_file.length > 0 || !layer->members.count));
    parts->unseen |=
        !is_disk && (*layer->unseen || layer->kind == LAYER_UNKNOWN || !layer->members.count);
    if (is_disk) {
        *LIST_ADD(parts->disks) = layer;
        return;
    }
    if (layer->kind != LAYER_PARTITION)
        *LIST_ADD(parts->volumes) = layer;
    FOR_EACH (const struct layer, member, layer->members)
        if (member->role != ROLE_SPARE && member->role != ROLE_FAILED &&
            member->role != ROLE_METADATA)
            gather(member, parts);
}

static struct parts parts_of(const struct layer *stack)
{
    struct parts parts = {.unseen = !stack};
    if (stack)
        gather(stack, &parts);
    return parts;
}

static void parts_free(struct parts *parts)
{
    free(parts->volumes.items);
    free(parts->disks.items);
}

struct word {
    char text[128];
};

typedef LIST(struct word) word_list;

static struct word word_for(const struct layer *layer, enum trait trait)
{
    static const char *const links[] = {"", "PCIe ", "SATA ", "SAS ", "USB "};
    struct word word = {""};
    if (trait == TRAIT_LAYOUT)
        TEXT_COPY(word.text, layer->layout);
    else if (trait == TRAIT_MODEL)
        TEXT_COPY(word.text, layer->model);
    else if (trait == TRAIT_FIRMWARE)
        TEXT_COPY(word.text, layer->firmware);
    else if (trait == TRAIT_SCHEDULER)
        TEXT_COPY(word.text, layer->queue.scheduler);
    else if (trait == TRAIT_WRITE_CACHE)
        TEXT_COPY(word.text, layer->write_cache);
    else if (trait == TRAIT_LEVEL && (*layer->level || layer->kind != LAYER_DM))
        TEXT_FORMAT(word.text, "%s%s%s", layer_kind_names[layer->kind], *layer->level ? " " : "",
                    layer->level);
    else if (trait == TRAIT_CHUNK && layer->chunk_bytes)
        TEXT_COPY(word.text, size_label(layer->chunk_bytes).text);
    else if (trait == TRAIT_STATE && (*layer->activity || layer->missing))
        TEXT_COPY(word.text, *layer->activity ? layer->activity : "degraded");
    else if (trait == TRAIT_LINK && *layer->link.speed)
        TEXT_FORMAT(word.text, "%s%s", links[layer->link.kind], layer->link.speed);
    return word;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(a, b);
}

/* Says each word once, and frees them. */
static void join(word_list *words, const char *separator, char text[DIFFERENCE_LIMIT])
{
    struct string_map seen = {0};
    FOR_EACH (const struct word, word, *words)
        if ((*string_map_at(&seen, "%s", word->text))++ == 0)
            text_append(text, DIFFERENCE_LIMIT, "%s%s", *text ? separator : "", word->text);
    string_map_free(&seen);
    free(words->items);
}

/* From the top down. Only some volumes have a chunk, a layout or a state, but all have a level. */
static void describe_volumes(const struct parts *parts, enum trait trait, struct traits *traits)
{
    word_list words = {0};
    bool known = !parts->unseen || trait != TRAIT_LEVEL;
    FOR_EACH (const struct layer *const, volume, parts->volumes) {
        struct word word = word_for(*volume, trait);
        if (*word.text)
            *LIST_ADD(words) = word;
        known &= *word.text || trait != TRAIT_LEVEL;
    }
    words.count = known ? words.count : 0;
    join(&words, trait == TRAIT_LEVEL ? " on " : ", ", traits->words[trait]);
    if (known && trait == TRAIT_LEVEL && parts->volumes.count == 0)
        TEXT_COPY(traits->words[trait], "a plain disk");
}

/* In no order of theirs, and only if it is known of every one. */
static void describe_disks(const struct parts *parts, enum trait trait, struct traits *traits)
{
    word_list words = {0};
    bool known = !parts->unseen;
    FOR_EACH (const struct layer *const, disk, parts->disks) {
        struct word word = word_for(*disk, trait);
        *LIST_ADD(words) = word;
        known &= *word.text != '\0';
    }
    words.count = known ? words.count : 0;
    if (words.count > 1)
        qsort(words.items, words.count, sizeof *words.items, by_text);
    join(&words, " and ", traits->words[trait]);
}

static void describe_state(const struct parts *parts, struct traits *traits)
{
    bool known = false;
    describe_volumes(parts, TRAIT_STATE, traits);
    FOR_EACH (const struct layer *const, volume, parts->volumes)
        known |= *(*volume)->state && !parts->unseen;
    if (known && !*traits->words[TRAIT_STATE])
        TEXT_COPY(traits->words[TRAIT_STATE], "at rest");
}

struct traits traits_of(const struct target_facts *target, const char *kernel)
{
    struct traits traits = {.stack = target->stack};
    struct parts parts = parts_of(target->stack);
    for (enum trait trait = TRAIT_LEVEL; trait <= TRAIT_CHUNK; trait++)
        describe_volumes(&parts, trait, &traits);
    describe_state(&parts, &traits);
    for (enum trait trait = TRAIT_MODEL; trait <= TRAIT_LINK; trait++)
        describe_disks(&parts, trait, &traits);
    if (!parts.unseen)
        TEXT_FORMAT(traits.words[TRAIT_MEMBERS], "%zu disk%s", parts.disks.count,
                    parts.disks.count == 1 ? "" : "s");
    /* Results from before stacks were stored have these, and only a disk has a model. */
    if (!target->stack && *target->model) {
        TEXT_COPY(traits.words[TRAIT_MODEL], target->model);
        TEXT_COPY(traits.words[TRAIT_FIRMWARE], target->firmware);
        TEXT_COPY(traits.words[TRAIT_WRITE_CACHE], target->write_cache);
    }
    TEXT_COPY(traits.words[TRAIT_FILE_SYSTEM], target->file_system);
    TEXT_COPY(traits.words[TRAIT_KERNEL], kernel);
    parts_free(&parts);
    return traits;
}

void traits_keep_common(struct traits *traits, const struct traits *other)
{
    for (enum trait trait = 0; trait < TRAITS; trait++)
        if (!text_equal(traits->words[trait], other->words[trait]))
            traits->words[trait][0] = '\0';
    if (traits->stack != other->stack)
        traits->stack = NULL;
}

static void add_difference(struct comparison *comparison, const char *what, const char *baseline,
                           const char *value)
{
    if (!*baseline || !*value || text_equal(baseline, value))
        return;
    struct difference *difference = LIST_ADD(comparison->differences);
    TEXT_COPY(difference->what, what);
    TEXT_COPY(difference->baseline, baseline);
    TEXT_COPY(difference->value, value);
}

/* Names our disks that the others lack. False unless all have serials, and some are shared. */
static bool name_own_disks(const struct parts *ours, const struct parts *theirs,
                           char text[DIFFERENCE_LIMIT])
{
    bool shared = false, known = !ours->unseen;
    FOR_EACH (const struct layer *const, disk, ours->disks) {
        bool found = false;
        FOR_EACH (const struct layer *const, other, theirs->disks)
            found |= text_equal((*disk)->serial, (*other)->serial);
        if (!found)
            text_append(text, DIFFERENCE_LIMIT, "%s%s (%s)", *text ? ", " : "", (*disk)->name,
                        (*disk)->serial);
        shared |= found;
        known &= *(*disk)->serial != '\0';
    }
    return known && shared;
}

/* Two arrays on disks of their own differ in every serial, which is no news. */
static void add_replaced_disks(struct comparison *comparison, const struct traits *baseline,
                               const struct traits *other)
{
    struct parts before = parts_of(baseline->stack), after = parts_of(other->stack);
    char gone[DIFFERENCE_LIMIT] = "", come[DIFFERENCE_LIMIT] = "";
    if (name_own_disks(&before, &after, gone) && name_own_disks(&after, &before, come))
        add_difference(comparison, "member", gone, come);
    parts_free(&before);
    parts_free(&after);
}

void comparison_add_differences(struct comparison *comparison, const struct traits *baseline,
                                const struct traits *other)
{
    bool one_model = text_equal(baseline->words[TRAIT_MODEL], other->words[TRAIT_MODEL]);
    for (enum trait trait = 0; trait < TRAITS; trait++) {
        if (trait != TRAIT_FIRMWARE || one_model)
            add_difference(comparison, trait_names[trait], baseline->words[trait],
                           other->words[trait]);
        if (trait == TRAIT_MEMBERS)
            add_replaced_disks(comparison, baseline, other);
    }
}

static double lag_of(const struct slow_member *member)
{
    return *member->name && member->peer_latency_ns > 0
               ? (double)member->mean_latency_ns / (double)member->peer_latency_ns
               : 1;
}

/* Single runs never get a verdict, but their gap can have a cause all the same. */
static bool has_gap(const struct comparison *comparison, double speed)
{
    if (comparison->basis == BASIS_SINGLE_RUN)
        return fabs(speed - 1) > comparison->margin_pct / 100;
    return comparison->verdict == COMPARED_SLOWER || comparison->verdict == COMPARED_FASTER;
}

void comparison_find_cause(struct comparison *comparison, const struct slow_member *baseline,
                           const struct slow_member *other)
{
    double speed = comparison_speed(comparison).ratio;
    bool ours = speed < 1;
    const struct slow_member *slow = ours ? other : baseline;
    double lag = lag_of(slow) / lag_of(ours ? baseline : other);
    if (!has_gap(comparison, speed) || !(lag >= LEAST_EXTRA_LAG))
        return;
    struct gap_cause *cause = &comparison->cause;
    cause->in_baseline = !ours;
    TEXT_COPY(cause->member, slow->name);
    TEXT_COPY(cause->serial, slow->serial);
    TEXT_FORMAT(
        cause->sentence, "In %s, %s%s%s%s took %s for a request, where its peers took %s. That %s.",
        ours ? comparison->id : comparison->baseline, slow->name, *slow->serial ? " (serial " : "",
        slow->serial, *slow->serial ? ")" : "", latency_label((double)slow->mean_latency_ns).text,
        latency_label((double)slow->peer_latency_ns).text,
        lag * LAG_SLACK >= fmax(speed, 1 / speed) ? "can explain the gap"
                                                  : "can explain only a part of the gap");
}
