/* A disk's figures over time, and its speed by position at each time. */
#include <math.h>

#include "cmd/accept/show/history_view.h"
#include "report/html/html.h"
#include "report/html/svg.h"

static struct plot over_time(const char *title, const char *unit, enum scale scale)
{
    return (struct plot){.title = title,
                         .x = {.title = "Days since the first run", .scale = SCALE_NUMBER},
                         .y = {.title = unit, .scale = scale},
                         .dots = true};
}

static void plot_counters(struct buffer *out, const struct history *history, struct plot plot,
                          enum counter_kind first, enum counter_kind last)
{
    FOR_EACH_COUNTER (counter) {
        if (counter->kind < first || counter->kind > last || !counter_is_shown(counter, history))
            continue;
        struct curve *curve = plot_curve(&plot, counter->title, plot.curves.count);
        FOR_EACH (const struct reading, reading, history->readings)
            if (!isnan(counter_value(counter, reading)))
                curve_add(curve, reading->days, counter_value(counter, reading));
    }
    svg_plot(out, &plot);
}

static void plot_sectors(struct buffer *out, const struct history *history)
{
    struct plot plot = over_time("Faulty and weak sectors", "Size", SCALE_BYTES);
    bool any = false;
    FOR_EACH (const struct reading, reading, history->readings)
        any |= reading->fault_bytes > 0 || reading->weak_bytes > 0;
    for (size_t weak = 0; any && weak < 2; weak++) {
        struct curve *curve = plot_curve(&plot, weak ? "Weak" : "Faulty", weak);
        FOR_EACH (const struct reading, reading, history->readings)
            curve_add(curve, reading->days,
                      (double)(weak ? reading->weak_bytes : reading->fault_bytes));
    }
    svg_plot(out, &plot);
}

/* The first reading, and as many of the latest as there are colours for. */
static void plot_regions(struct buffer *out, const struct history *history)
{
    struct plot plot = {.title = "Read speed by position",
                        .x = {.title = "Position", .scale = SCALE_BYTES, .tight = true},
                        .y = {.title = "Speed", .scale = SCALE_RATE}};
    for (size_t i = 0; i < history->readings.count; i++) {
        const struct reading *reading = &history->readings.items[i];
        if (i > 0 && history->readings.count - i >= SVG_COLOURS)
            continue;
        struct label date;
        TEXT_FORMAT(date.text, "%.10s", reading->time);
        struct curve *curve = plot_curve(&plot, date.text, plot.curves.count);
        FOR_EACH (const struct region, region, reading->regions)
            curve_add(curve, (double)region->offset + (double)region->length / 2,
                      region->read_kib_per_s > 0 ? 1024 * region->read_kib_per_s : NAN);
    }
    svg_plot(out, &plot);
}

void html_history_charts(struct buffer *out, const struct history *history)
{
    if (history->readings.count < 2)
        return;
    html(out, "<div class=figures>");
    plot_counters(out, history, over_time("Error counters", "Count", SCALE_NUMBER), COUNTER_ERRORS,
                  COUNTER_PATH_ERRORS);
    plot_sectors(out, history);
    plot_counters(out, history, over_time("Wear", "Per cent", SCALE_NUMBER), COUNTER_WEAR,
                  COUNTER_SPARE);
    plot_regions(out, history);
    html(out, "</div>\n");
}
