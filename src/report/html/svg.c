#include "report/html/svg.h"

#include <math.h>
#include <stdlib.h>

#include "report/html/html.h"

#define SHADES 8
#define MOST_WHOLE_MAPS 2

/* A drawing's size, and the edges of the plotted area in it. */
struct frame {
    double width, height;
    double left, right, top, bottom;
    unsigned ticks;
    bool titled;
};

static const struct frame whole = {480, 262, 58, 462, 26, 220, 6, true};
static const struct frame strip = {1000, 168, 58, 982, 26, 126, 4, true};
static const struct frame panel = {240, 120, 48, 224, 16, 100, 3, false};

struct canvas {
    struct buffer *out;
    const struct plot *plot;
    const struct frame *frame;
};

struct curve *plot_curve(struct plot *plot, const char *name, size_t colour)
{
    struct curve *curve = LIST_ADD(plot->curves);
    TEXT_COPY(curve->name, name);
    curve->colour = colour % SVG_COLOURS;
    return curve;
}

void curve_add(struct curve *curve, double x, double y)
{
    *LIST_ADD(curve->points) = (struct point){x, y};
}

static bool can_draw(const struct plot *plot, struct point point)
{
    return axis_takes(&plot->x, point.x) && axis_takes(&plot->y, point.y);
}

static struct point on_canvas(const struct canvas *canvas, struct point point)
{
    const struct frame *frame = canvas->frame;
    double x = frame->left + (frame->right - frame->left) * axis_share(&canvas->plot->x, point.x);
    double y = frame->bottom - (frame->bottom - frame->top) * axis_share(&canvas->plot->y, point.y);
    return (struct point){round(x * 10) / 10, round(y * 10) / 10};
}

static void write_axis_title(struct buffer *out, const struct axis *axis)
{
    html(out, "%s", axis->title);
    if (axis->unit)
        html(out, " (%s)", axis->unit);
}

static void draw_axes(const struct canvas *canvas)
{
    const struct plot *plot = canvas->plot;
    const struct frame *frame = canvas->frame;
    struct buffer *out = canvas->out;
    for (const struct tick *tick = plot->y.ticks; tick < plot->y.ticks + plot->y.tick_count;
         tick++) {
        double y = on_canvas(canvas, (struct point){plot->x.low, tick->value}).y;
        html(out, "<path class=grid d='M%f %fH%f'/><text class=end x=%f y=%f>%s</text>",
             frame->left, y, frame->right, frame->left - 6, y + 4, tick->label.text);
    }
    for (const struct tick *tick = plot->x.ticks; tick < plot->x.ticks + plot->x.tick_count;
         tick++) {
        double x = on_canvas(canvas, (struct point){tick->value, plot->y.low}).x;
        html(out, "<path class=axis d='M%f %fv4'/><text class=mid x=%f y=%f>%s</text>", x,
             frame->bottom, x, frame->bottom + 16, tick->label.text);
    }
    html(out, "<path class=axis d='M%f %fH%f'/>\n", frame->left, frame->bottom, frame->right);
    if (!frame->titled)
        return;
    html(out, "<text x=0 y=11>");
    write_axis_title(out, &plot->y);
    html(out, "</text><text class=mid x=%f y=%f>", (frame->left + frame->right) / 2,
         frame->height - 7);
    write_axis_title(out, &plot->x);
    html(out, "</text>\n");
}

static void draw_line(const struct canvas *canvas, const struct curve *curve, bool as_dots)
{
    bool joined = false;
    html(canvas->out, "<path class='%s' d='", as_dots ? "dots" : "line");
    FOR_EACH (const struct point, point, curve->points) {
        bool drawn = can_draw(canvas->plot, *point);
        struct point at = on_canvas(canvas, *point);
        if (drawn && joined && !as_dots)
            html(canvas->out, "L%f %f", at.x, at.y);
        else if (drawn)
            html(canvas->out, "M%f %fh0", at.x, at.y);
        joined = drawn;
    }
    html(canvas->out, "'/>");
}

/* By the logarithm of the count, so that a few slow I/Os show beside a million quick ones. */
static size_t shade_of(const struct patch *patch, double most)
{
    return (size_t)fmin(SHADES - 1, most > 1 ? SHADES * log(fmax(patch->count, 1)) / log(most) : 0);
}

static void draw_patches(const struct canvas *canvas, const struct curve *curve)
{
    double most = 0;
    FOR_EACH (const struct patch, patch, curve->patches)
        most = fmax(most, patch->count);
    for (size_t shade = 0; most > 0 && shade < SHADES; shade++) {
        html(canvas->out, "<path class=heat opacity='%f' d='", 0.16 + 0.12 * (double)shade);
        FOR_EACH (const struct patch, patch, curve->patches) {
            if (shade_of(patch, most) != shade)
                continue;
            struct point low = on_canvas(canvas, patch->low), high = on_canvas(canvas, patch->high);
            html(canvas->out, "M%f %fH%fV%fH%fz", low.x, low.y, high.x, high.y, low.x);
        }
        html(canvas->out, "'/>");
    }
}

/* Curves rise to the right, so a ring's label goes to its upper left. Uprights' are stacked. */
static void draw_mark(const struct canvas *canvas, const struct curve *curve, size_t earlier)
{
    const struct frame *frame = canvas->frame;
    struct point at = on_canvas(canvas, curve->mark);
    bool leftwards =
        at.x > (canvas->plot->mark_is_time ? (frame->left + frame->right) / 2 : frame->left + 40);
    double y = at.y - 9;
    if (canvas->plot->mark_is_time) {
        html(canvas->out, "<path class=cliff d='M%f %fV%f'/>", at.x, frame->top, frame->bottom);
        y = frame->top + 14 * (double)earlier + (frame->titled ? 14 : -4);
    } else {
        html(canvas->out, "<circle class=knee cx=%f cy=%f r='6.5'/>", at.x, at.y);
    }
    if (canvas->plot->mark_is_time || earlier == 0)
        html(canvas->out, "<text class='mark%s' x=%f y=%f>%s</text>", leftwards ? " end" : "",
             at.x + (leftwards ? -6 : 6), y, curve->mark_label);
}

static void draw(const struct canvas *canvas, const struct curve *curves, size_t count)
{
    struct buffer *out = canvas->out;
    html(out, "<svg class=plot viewBox='0 0 %f %f' role=img aria-label='%s'>", canvas->frame->width,
         canvas->frame->height, canvas->plot->title);
    draw_axes(canvas);
    size_t marks = 0;
    for (const struct curve *curve = curves; curve < curves + count; curve++) {
        html(out, "<g class=c%zu><title>%s</title>", canvas->frame->titled ? curve->colour : 0,
             curve->name);
        draw_patches(canvas, curve);
        if (curve->points.count > 0)
            draw_line(canvas, curve, false);
        if (canvas->plot->dots || curve->points.count == 1)
            draw_line(canvas, curve, true);
        if (*curve->mark_label && can_draw(canvas->plot, curve->mark))
            draw_mark(canvas, curve, marks++);
        html(out, "</g>\n");
    }
    html(out, "</svg>");
}

static void write_figure(const struct canvas *canvas, const struct curve *curves, size_t count)
{
    struct buffer *out = canvas->out;
    bool is_strip = canvas->plot->strip;
    html(out, "<figure%s><figcaption>%s</figcaption>", is_strip ? " class=stacked" : "",
         canvas->plot->title);
    draw(canvas, curves, count);
    html(out, "<p class=legend>");
    for (const struct curve *curve = curves; curve < curves + count && !is_strip; curve++)
        html(out, "<span><i class=c%zu></i>%s</span> ", curve->colour, curve->name);
    if (curves->patches.count > 0)
        html(out, "<small>The stronger the colour, the more I/Os.</small>");
    html(out, "</p></figure>\n");
}

static void write_panels(struct buffer *out, const struct plot *plot)
{
    html(out, "<figure class=wide><figcaption>%s <small>", plot->title);
    write_axis_title(out, &plot->y);
    html(out, " against ");
    write_axis_title(out, &plot->x);
    html(out, ", all on the same scales</small></figcaption><div class=panels>");
    FOR_EACH (const struct curve, curve, plot->curves) {
        html(out, "<div><p>%s</p>", curve->name);
        draw(&(struct canvas){out, plot, &panel}, curve, 1);
        html(out, "</div>\n");
    }
    html(out, "</div></figure>\n");
}

static bool include(struct plot *plot, struct point point)
{
    if (!can_draw(plot, point))
        return false;
    axis_include(&plot->x, point.x);
    axis_include(&plot->y, point.y);
    return true;
}

static void curve_free(struct curve *curve)
{
    free(curve->points.items);
    free(curve->patches.items);
}

/* Spreads the axes over the points, and drops the curves that have none to draw. */
static void fit_axes(struct plot *plot)
{
    size_t kept = 0;
    FOR_EACH (struct curve, curve, plot->curves) {
        bool drawn = false;
        FOR_EACH (const struct point, point, curve->points)
            drawn |= include(plot, *point);
        FOR_EACH (const struct patch, patch, curve->patches)
            drawn |= include(plot, patch->low) && include(plot, patch->high);
        if (drawn)
            plot->curves.items[kept++] = *curve;
        else
            curve_free(curve);
    }
    plot->curves.count = kept;
}

void svg_plot(struct buffer *out, struct plot *plot)
{
    fit_axes(plot);
    size_t count = plot->curves.count;
    bool heat = count > 0 && plot->curves.items[0].patches.count > 0;
    bool crowded = count > (heat ? MOST_WHOLE_MAPS : SVG_COLOURS);
    struct canvas canvas = {out, plot, crowded ? &panel : plot->strip ? &strip : &whole};
    unsigned ticks = canvas.frame->ticks;
    axis_settle(&plot->x, plot->strip ? 3 * ticks : ticks + !crowded);
    axis_settle(&plot->y, ticks);
    if (crowded)
        write_panels(out, plot);
    for (size_t first = 0; !crowded && first < count; first += heat ? 1 : count)
        write_figure(&canvas, plot->curves.items + first, heat ? 1 : count);
    FOR_EACH (struct curve, curve, plot->curves)
        curve_free(curve);
    free(plot->curves.items);
}

static double percent_of_width(double share)
{
    return 100 * fmin(fmax(share, 0), 1);
}

void svg_whiskers(struct buffer *out, double from, double to)
{
    if (isnan(from) || isnan(to))
        return;
    from = percent_of_width(from);
    to = percent_of_width(to);
    html(out,
         "<g class=interval><line x1='%f%%' x2='%f%%' y1='50%%' y2='50%%'/>"
         "<line x1='%f%%' x2='%f%%' y1='22%%' y2='78%%'/>"
         "<line x1='%f%%' x2='%f%%' y1='22%%' y2='78%%'/></g>",
         from, to, from, from, to, to);
}

void svg_bar(struct buffer *out, struct svg_bar bar)
{
    html(out, "<svg class='bar c%zu' aria-hidden=true><rect width='%f%%' height='100%%' rx='2'/>",
         bar.colour % SVG_COLOURS, percent_of_width(bar.value / bar.most));
    svg_whiskers(out, bar.low / bar.most, bar.high / bar.most);
    html(out, "</svg>");
}
