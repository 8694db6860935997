#include "api/tools/weft/report/charts.h"

#include <inttypes.h>

/* In the pictures' own units, which are about pixels. */
enum { LEFT = 64, TOP = 14, MAP = 512, PLOT_HEIGHT = 190, BELOW = 46, RIGHT = 24 };

enum { MOST_BLOCKS = 128, MOST_WITH_TIPS = 32, MOST_WITH_FIGURES = 8, MOST_TICKS = 16 };

/* ---- Axes ---- */

/* A power of two, like most jobs' patterns. */
int ranks_per_block(const struct report *report)
{
    int ranks = 1;
    while (report->size > MOST_BLOCKS * ranks) ranks *= 2;
    return ranks;
}

static int count_blocks(const struct report *report)
{
    return (report->size - 1) / ranks_per_block(report) + 1;
}

static void open_picture(FILE *to, int width, int height, const char *label)
{
    fprintf(to, "<svg viewBox='0 0 %d %d' role='img' aria-label='%s'>\n", width, height, label);
}

static void draw_label(FILE *to, const char *style, double x, double y, const char *text)
{
    fprintf(to, "<text class='%s' x='%.1f' y='%.1f'>%s</text>\n", style, x, y, text);
}

/* Along an axis of this length, below the plot or to the left of it. */
static void draw_rank_ticks(FILE *to, const struct report *report, double length, double baseline, bool upright)
{
    int blocks = count_blocks(report), ranks = ranks_per_block(report), step = 1;
    while (blocks > step * (report->size > 100 ? MOST_TICKS / 2 : MOST_TICKS)) step *= 2;
    for (int block = 0; block < blocks; block += step) {
        double at = (block + 0.5) * length / blocks;
        draw_label(to, upright ? "end" : "middle", upright ? baseline : LEFT + at, upright ? TOP + at : baseline,
                   phrase("%d", block * ranks));
    }
}

static void draw_level(FILE *to, double width, double share, const char *text)
{
    double y = TOP + PLOT_HEIGHT * (1 - share);
    fprintf(to, "<path class='grid' d='M%d %.1fh%.0f'/>", LEFT, y, width);
    draw_label(to, "end", LEFT - 6, y, text);
}

/* From one share of the plot's height to another. */
static void draw_bar(FILE *to, const char *style, double x, double width, double from, double up_to, const char *tip)
{
    double height = WF_MAX((up_to - from) * PLOT_HEIGHT, 1);
    fprintf(to, "<rect class='%s' x='%.1f' y='%.1f' width='%.1f' height='%.1f'><title>%s</title></rect>\n", style,
            x + width * 0.1, TOP + PLOT_HEIGHT * (1 - from) - height, width * 0.8, height, tip);
}

/* ---- The heat map ---- */

struct map {
    struct selection selection;
    int blocks;
    uint64_t *cells; /* A row for each block of senders. */
    uint64_t least, most;
};

static struct map make_map(const struct report *report, struct selection selection)
{
    int ranks = ranks_per_block(report), blocks = count_blocks(report);
    struct map map = {selection, blocks, scratch((size_t)blocks * (size_t)blocks, sizeof *map.cells), UINT64_MAX, 0};
    EACH (flow, report->flows)
        if (flow->from >= 0 && flow->to >= 0)
            map.cells[flow->from / ranks * blocks + flow->to / ranks] += amount_of(selection, flow);
    for (int i = 0; i < blocks * blocks; i++) {
        if (map.cells[i]) map.least = WF_MIN(map.least, map.cells[i]);
        map.most = WF_MAX(map.most, map.cells[i]);
    }
    return map;
}

/* A binary logarithm that is exact at powers of two, and straight between them. */
static double magnitude(uint64_t amount)
{
    int power = 63 - __builtin_clzl(amount);
    return power + (double)amount / (double)(UINT64_C(1) << power) - 1;
}

/* 0 for nothing. The scale spans at least a factor of 8, so that slight differences look slight. */
static int shade_of(const struct map *map, uint64_t amount)
{
    if (!amount) return 0;
    double span = WF_MAX(magnitude(map->most) - magnitude(map->least), 3);
    return SHADES - (int)((magnitude(map->most) - magnitude(amount)) / span * (SHADES - 1) + 0.5);
}

static void draw_cell(FILE *to, const struct map *map, int row, int column)
{
    uint64_t amount = map->cells[row * map->blocks + column];
    double side = (double)MAP / map->blocks, x = LEFT + column * side, y = TOP + row * side;
    int shade = shade_of(map, amount);
    if (!amount) return;
    fprintf(to, "<rect class='cell s%d' x='%.1f' y='%.1f' width='%.1f' height='%.1f'>", shade, x, y, side, side);
    fprintf(to, "<title>rank %d to rank %d: %" PRIu64 " %s</title></rect>\n", row, column, amount,
            map->selection.by_bytes ? "bytes" : "messages");
    if (map->blocks <= MOST_WITH_FIGURES)
        draw_label(to, 2 * shade > SHADES + 1 ? "figure light" : "figure", x + side / 2, y + side / 2,
                   amount_text(map->selection, (double)amount));
}

/* One path for all cells of a shade, with neighbours joined, keeps a large map small. */
static void draw_shade(FILE *to, const struct map *map, int shade)
{
    fprintf(to, "<path class='s%d' shape-rendering='crispEdges' transform='translate(%d %d) scale(%f)' d='", shade,
            LEFT, TOP, (double)MAP / map->blocks);
    for (int row = 0; row < map->blocks; row++) {
        const uint64_t *cells = &map->cells[row * map->blocks];
        for (int column = 0, run; column < map->blocks; column += run + 1) {
            for (run = 0; column + run < map->blocks && shade_of(map, cells[column + run]) == shade;) run++;
            if (run) fprintf(to, "M%d %dh%dv1h-%dz", column, row, run, run);
        }
    }
    fputs("'/>\n", to);
}

static void draw_scale(FILE *to, const struct map *map)
{
    enum { SWATCH = 28, Y = TOP + MAP + BELOW + 4, END = LEFT + MAP - 70 };
    if (!map->most) {
        draw_label(to, "middle", LEFT + MAP / 2.0, TOP + MAP / 2.0, "none");
        return;
    }
    int lightest = shade_of(map, map->least);
    for (int shade = lightest; shade <= SHADES; shade++)
        fprintf(to, "<rect class='s%d' x='%d' y='%d' width='%d' height='12'/>", shade,
                END - (SHADES + 1 - shade) * SWATCH, Y, SWATCH);
    if (map->least < map->most)
        draw_label(to, "end", END - (SHADES + 1 - lightest) * SWATCH - 6, Y + 6,
                   amount_text(map->selection, (double)map->least));
    draw_label(to, "start", END + 6, Y + 6, amount_text(map->selection, (double)map->most));
}

void draw_heat_map(FILE *to, const struct report *report, struct selection selection)
{
    struct map map = make_map(report, selection);
    open_picture(to, LEFT + MAP + RIGHT, TOP + MAP + BELOW + 24, "Heat map of who sent how much to whom");
    fprintf(to, "<rect class='s0' x='%d' y='%d' width='%d' height='%d'/>\n", LEFT, TOP, MAP, MAP);
    if (map.blocks <= MOST_WITH_TIPS)
        for (int i = 0; i < map.blocks * map.blocks; i++) draw_cell(to, &map, i / map.blocks, i % map.blocks);
    else
        for (int shade = 1; shade <= SHADES; shade++) draw_shade(to, &map, shade);
    draw_rank_ticks(to, report, MAP, LEFT - 6, true);
    draw_rank_ticks(to, report, MAP, TOP + MAP + 12, false);
    draw_label(to, "middle", LEFT + MAP / 2.0, TOP + MAP + 32, "receiver");
    fprintf(to, "<text class='middle' transform='translate(12 %d) rotate(-90)'>sender</text>\n", TOP + MAP / 2);
    draw_scale(to, &map);
    fputs("</svg>\n", to);
}

/* ---- The histogram ---- */

struct histogram {
    uint64_t amounts[WF_SIZE_CLASSES][WF_TRAFFIC_KINDS], most;
    int first, last;
};

/* Every selection has the same classes, so that they can be compared. */
static struct histogram make_histogram(const struct report *report, struct selection selection)
{
    enum { FEWEST_CLASSES = 8 };
    uint64_t sums[WF_SIZE_CLASSES] = {0};
    struct histogram histogram = {.first = WF_SIZE_CLASSES - FEWEST_CLASSES};
    EACH (flow, report->flows) {
        histogram.amounts[flow->size_class][flow->kind] += amount_of(selection, flow);
        sums[flow->size_class] += amount_of(selection, flow);
        histogram.most = WF_MAX(histogram.most, sums[flow->size_class]);
        histogram.first = WF_MIN(histogram.first, (int)flow->size_class);
        histogram.last = WF_MAX(histogram.last, (int)flow->size_class);
    }
    if (!report->flows.count) histogram.first = 0;
    histogram.last = WF_MAX(histogram.last, histogram.first + FEWEST_CLASSES - 1);
    return histogram;
}

static const char *class_text(int size_class)
{
    uint64_t smallest = smallest_of_class((unsigned)size_class);
    if (size_class == WF_SIZE_CLASSES - 1) return phrase("%" PRIu64 " bytes or more", smallest);
    return smallest < 2 ? bytes_text((double)smallest)
                        : phrase("%" PRIu64 " to %" PRIu64 " bytes", smallest, 2 * smallest - 1);
}

static void draw_class(FILE *to, const struct histogram *histogram, struct selection selection, int size_class,
                       double x, double width)
{
    double below = 0;
    for (int kind = 0; kind < WF_TRAFFIC_KINDS; kind++) {
        uint64_t amount = histogram->amounts[size_class][kind];
        if (!amount) continue;
        double above = below + (double)amount / (double)histogram->most;
        draw_bar(to, wf_traffic_names[kind], x, width, below, above,
                 phrase("%s, %s: %" PRIu64 " %s", wf_traffic_names[kind], class_text(size_class), amount,
                        selection.by_bytes ? "bytes" : "messages"));
        below = above;
    }
}

void draw_histogram(FILE *to, const struct report *report, struct selection selection)
{
    enum { MOST_LABELS = 9 };
    struct histogram histogram = make_histogram(report, selection);
    int classes = histogram.last - histogram.first + 1, step = (classes - 1) / MOST_LABELS + 1;
    double width = (double)MAP / classes;
    open_picture(to, LEFT + MAP + RIGHT, TOP + PLOT_HEIGHT + BELOW, "Histogram of message sizes");
    for (int half = 0; half <= (histogram.most ? 2 : 0); half++)
        draw_level(to, MAP, half / 2.0, amount_text(selection, (double)histogram.most * half / 2));
    for (int i = 0; i < classes; i++) {
        draw_class(to, &histogram, selection, histogram.first + i, LEFT + i * width, width);
        if (i % step == 0)
            draw_label(to, "middle", LEFT + (i + 0.5) * width, TOP + PLOT_HEIGHT + 12,
                       bytes_text((double)smallest_of_class((unsigned)(histogram.first + i))));
    }
    draw_label(to, "middle", LEFT + MAP / 2.0, TOP + PLOT_HEIGHT + 32, "message size, in powers of two, rounded down");
    fputs("</svg>\n", to);
}

/* ---- Waiting ---- */

void draw_waiting(FILE *to, const struct report *report)
{
    int ranks = ranks_per_block(report);
    double width = (double)MAP / count_blocks(report);
    open_picture(to, LEFT + MAP + RIGHT, TOP + PLOT_HEIGHT + BELOW, "Share of time that each rank spent waiting");
    for (int quarter = 0; quarter <= 4; quarter++) draw_level(to, MAP, quarter / 4.0, phrase("%d%%", 25 * quarter));
    for (const struct rank_account *at = report->ranks.at, *end = at + report->ranks.count; at < end;) {
        int first = at->rank, last = first, block = first / ranks;
        double least = 1, most = 0;
        for (; at < end && at->rank / ranks == block; last = at++->rank)
            least = WF_MIN(least, share_waiting(at)), most = WF_MAX(most, share_waiting(at));
        const char *tip = first == last
                              ? phrase("rank %d: %.1f%%", first, 100 * least)
                              : phrase("ranks %d to %d: %.1f%% to %.1f%%", first, last, 100 * least, 100 * most);
        if (most > least) draw_bar(to, "s3", LEFT + block * width, width, least, most, tip);
        draw_bar(to, "s7", LEFT + block * width, width, 0, least, tip);
    }
    draw_rank_ticks(to, report, MAP, TOP + PLOT_HEIGHT + 12, false);
    draw_label(to, "middle", LEFT + MAP / 2.0, TOP + PLOT_HEIGHT + 32, "rank");
    fputs("</svg>\n", to);
}
