/* A disk from end to end: its speed, its worst latency and its faults. */
#include <math.h>

#include "cmd/accept/show/accept_tables.h"
#include "report/html/html.h"
#include "report/html/svg.h"

#define FAULT_CELLS 400 /* so a single sector is still wide enough to see */

enum direction { WRITING, READING };

static const char *const direction_names[] = {"write", "read"};

/* Not orange, which here means slow. */
static const size_t direction_colours[] = {0, 2};

static double speed_of(const struct region *region, enum direction direction)
{
    double speed = direction == WRITING ? region->write_kib_per_s : region->read_kib_per_s;
    return speed > 0 ? speed : NAN;
}

/* From 0 at the start of the range to 1 at its end. */
static double share_at(const struct acceptance *disk, double offset)
{
    return fmin(fmax((offset - (double)disk->offset) / (double)disk->size_bytes, 0), 1);
}

static void draw_speeds(struct buffer *out, const struct acceptance *disk, enum direction direction)
{
    double best = 0;
    FOR_EACH (const struct region, region, disk->regions)
        best = fmax(best, speed_of(region, direction));
    if (best == 0)
        return;
    html(out, "<span>%s</span><svg class='strip c%zu' role=img aria-label='%s speed by position'>",
         direction_names[direction], direction_colours[direction], direction_names[direction]);
    FOR_EACH (const struct region, region, disk->regions) {
        double speed = speed_of(region, direction);
        double from = round(1e4 * share_at(disk, (double)region->offset)) / 100;
        double to =
            round(1e4 * share_at(disk, (double)region->offset + (double)region->length)) / 100;
        if (!isnan(speed))
            html(out,
                 "<rect x='%f%%' width='%f%%' height='100%%' opacity='%f'><title>%s at %s</title>"
                 "</rect>",
                 from, to - from, 0.12 + 0.88 * speed / best, speed_label(speed).text,
                 size_label(region->offset).text);
    }
    html(out, "</svg>\n");
}

static void stain(enum tone *cells, const struct acceptance *disk, uint64_t offset, uint64_t length,
                  enum tone tone)
{
    double from = FAULT_CELLS * share_at(disk, (double)offset);
    double to = FAULT_CELLS * share_at(disk, (double)offset + (double)length);
    size_t cell = (size_t)fmin(from, FAULT_CELLS - 1);
    do {
        cells[cell] = cells[cell] > tone ? cells[cell] : tone;
    } while ((double)++cell < to);
}

static void draw_faults(struct buffer *out, const struct acceptance *disk)
{
    enum tone cells[FAULT_CELLS] = {TONE_PLAIN};
    FOR_EACH (const struct region, region, disk->regions)
        if (region->slow)
            stain(cells, disk, region->offset, region->length, TONE_WARN);
    FOR_EACH (const struct fault, weak, disk->weak_sectors)
        stain(cells, disk, weak->offset, weak->length, TONE_WARN);
    FOR_EACH (const struct fault, fault, disk->faults)
        stain(cells, disk, fault->offset, fault->length,
              fault->kind == FAULT_SLOW ? TONE_WARN : TONE_BAD);
    uint64_t real = disk->counterfeit.real_bytes;
    if (disk->counterfeit.kind != COUNTERFEIT_NONE && disk->counterfeit.kind != COUNTERFEIT_PATCHY)
        stain(cells, disk, real, UINT64_MAX - real, TONE_BAD);
    html(out,
         "<span>faults</span><svg class='strip faults' role=img aria-label='faults by position'>");
    size_t stains = 0;
    for (size_t from = 0, to = 0; from < FAULT_CELLS; from = to) {
        while (to < FAULT_CELLS && cells[to] == cells[from])
            to++;
        if (cells[from] == TONE_PLAIN)
            continue;
        html(out, "<rect class=%s x='%f%%' width='%f%%' height='100%%'/>", html_tone(cells[from]),
             100.0 * (double)from / FAULT_CELLS, 100.0 * (double)(to - from) / FAULT_CELLS);
        stains++;
    }
    if (stains == 0)
        html(out, "<text class=mid x='50%%' y='16'>none %s</text>",
             disk->verdict == VERDICT_FAIL ? "placed"
             : disk->finished              ? "found"
                                           : "so far");
    html(out, "</svg>\n");
}

static void draw_ruler(struct buffer *out, const struct acceptance *disk)
{
    static const char *const anchors[] = {"start", "mid", "mid", "mid", "end"};
    html(out, "<span></span><svg aria-hidden=true>");
    for (size_t quarter = 0; quarter <= 4; quarter++) {
        double offset = (double)disk->offset + (double)disk->size_bytes * (double)quarter / 4;
        html(out, "<text class=%s x='%zu%%' y='11'>%s</text>", anchors[quarter], 25 * quarter,
             figure_label(offset, UNIT_BYTES).text);
    }
    html(out, "</svg>");
}

static void write_plots(struct buffer *out, const struct acceptance *disk)
{
    struct plot speed = {.title = "Speed by position",
                         .x = {.title = "offset", .scale = SCALE_BYTES, .tight = true},
                         .y = {.title = "throughput", .scale = SCALE_RATE}};
    axis_include(&speed.x, (double)disk->offset);
    axis_include(&speed.x, (double)disk->offset + (double)disk->size_bytes);
    struct plot worst = {.title = "Worst latency by position",
                         .x = speed.x,
                         .y = {.title = "latency", .scale = SCALE_LATENCY}};
    for (enum direction direction = WRITING; direction <= READING; direction++) {
        struct curve *speeds =
            plot_curve(&speed, direction_names[direction], direction_colours[direction]);
        struct curve *waits =
            plot_curve(&worst, direction_names[direction], direction_colours[direction]);
        FOR_EACH (const struct region, region, disk->regions) {
            double middle = (double)region->offset + (double)region->length / 2;
            curve_add(speeds, middle, 1024 * speed_of(region, direction));
            curve_add(waits, middle,
                      (double)(direction == WRITING ? region->write_max_ns : region->read_max_ns));
        }
    }
    html(out, "<div class=figures>");
    svg_plot(out, &speed);
    svg_plot(out, &worst);
    html(out, "</div>\n");
}

void html_disk_map(struct buffer *out, const struct acceptance *disk)
{
    if (disk->size_bytes == 0)
        return;
    html(out, "<h3>Map of the disk</h3><div class=map>");
    draw_speeds(out, disk, WRITING);
    draw_speeds(out, disk, READING);
    draw_faults(out, disk);
    draw_ruler(out, disk);
    html(out, "</div><p class=legend><span><i class=bad></i>fault</span> <span><i class=warn></i>"
              "slow</span> <small>Fuller colour is faster; blank was not timed. A fault is drawn "
              "wide enough to see.</small></p>\n");
    write_plots(out, disk);
}
