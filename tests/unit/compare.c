/* Verdicts on stored and on synthetic rounds. */
#include "base/random.h"
#include "check.h"
#include "cli/commands.h"
#include "cmd/compare/judge/pair.h"

#define MOST_TARGETS 6

static void add_sample(struct result *row, double speed)
{
    *LIST_ADD(row->samples) = (struct sample){1, speed, speed, NAN, NAN, 0, 0, 0};
}

/* Holds the other rows against the first, and frees them all. */
static struct document judge_rows(struct result *rows, size_t count, enum comparison_basis basis,
                                  double margin_pct)
{
    struct document document = {0};
    pair_list pairs = {0};
    for (size_t i = 1; i < count; i++)
        pair_add(&pairs, &rows[0], &rows[i], basis);
    pairs_judge(&pairs, margin_pct, &document);
    for (size_t i = 0; i < count; i++)
        result_free(&rows[i]);
    return document;
}

/* `copies` targets with the same speeds; gives the first's comparison. */
static struct comparison judge_speeds(const double *baseline, const double *other, size_t rounds,
                                      size_t copies)
{
    struct result rows[MOST_TARGETS] = {{.id = "old"}, {.id = "new"}};
    for (size_t row = 0; row <= copies; row++)
        for (size_t i = 0; i < rounds; i++)
            add_sample(&rows[row], row ? other[i] : baseline[i]);
    struct document document = judge_rows(rows, copies + 1, BASIS_PAIRED_ROUNDS, 2);
    struct comparison comparison = comparisons_of(&document).items[0];
    document_free(&document);
    return comparison;
}

/* exp(scipy.stats.ttest_rel(log(other), log(baseline)).confidence_interval(level)) */
static void paired_intervals_agree_with_scipy(void)
{
    const double baseline[] = {1000, 1040, 980, 1010, 950, 1020, 990};
    const double other[] = {905, 950, 900, 915, 870, 940, 890};
    struct comparison alone = judge_speeds(baseline, other, 7, 1);
    CHECK_NEAR(alone.ratio, 0.911271087809481, 1e-12);
    CHECK_NEAR(alone.low, 0.9037417084367839, 1e-9);
    CHECK_NEAR(alone.high, 0.9188631970011172, 1e-9);
    CHECK_TEXT(alone.sentence, "new is 8.9% slower than old.");
    struct comparison of_two = judge_speeds(baseline, other, 7, 2);
    CHECK_NEAR(of_two.confidence, 0.975, 1e-12);
    CHECK_NEAR(of_two.low, 0.9021442227080934, 1e-9);
    CHECK_NEAR(of_two.high, 0.9204902881101441, 1e-9);
}

static void the_four_verdicts(void)
{
    static const struct {
        struct estimate estimate;
        enum comparison_verdict verdict;
    } cases[] = {
        {{1.03, 1.001, 1.06}, COMPARED_FASTER},   {{0.97, 0.94, 0.999}, COMPARED_SLOWER},
        {{1.01, 1.005, 1.015}, COMPARED_SAME},    {{1, 0.98, 1.02}, COMPARED_SAME},
        {{1.015, 1.005, 1.03}, COMPARED_UNCLEAR}, {{1.2, 0.99, 1.4}, COMPARED_UNCLEAR},
        {{0.8, 0.6, 1.01}, COMPARED_UNCLEAR},     {{2, NAN, NAN}, COMPARED_UNCLEAR},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_EQUAL(estimate_verdict(cases[i].estimate, 2), cases[i].verdict);
}

static void a_stall_neither_decides_nor_goes_unsaid(void)
{
    const double baseline[] = {100, 100, 100, 100, 100, 100, 100, 100, 100, 100};
    const double other[] = {100.2, 99.8, 100.1, 10, 99.9, 100, 100.3, 99.7, 100, 100.1};
    struct comparison comparison = judge_speeds(baseline, other, 10, 1);
    CHECK_EQUAL(comparison.verdict, COMPARED_SAME);
    CHECK_CONTAINS(comparison.sentence, "outlying samples counted, it was 21% slower");
}

static void one_round_or_a_missing_figure_gives_no_verdict(void)
{
    const double baseline[] = {100, 101, 99}, other[] = {50, NAN, 51};
    struct comparison single = judge_speeds(baseline, other, 1, 1);
    CHECK_NEAR(single.ratio, 0.5, 1e-12);
    CHECK(isnan(single.low) && single.verdict == COMPARED_UNCLEAR && single.rounds_needed == 0);
    struct comparison missing = judge_speeds(baseline, other, 3, 1);
    CHECK(isnan(missing.ratio) && missing.verdict == COMPARED_UNCLEAR);
}

static void wild_samples_give_no_interval(void)
{
    const double baseline[] = {1e-200, 1}, other[] = {1e200, 1};
    struct comparison comparison = judge_speeds(baseline, other, 2, 1);
    CHECK(isfinite(comparison.ratio) && isnan(comparison.low) && isnan(comparison.high));
    CHECK_EQUAL(comparison.verdict, COMPARED_UNCLEAR);
    CHECK_CONTAINS(comparison.sentence, "1e+200 times faster");
}

struct world {
    double ratio, noise, margin_pct;
    size_t rounds, targets;
    enum comparison_basis basis;
};

static double uniform(struct random *random)
{
    return ((double)(random_next(random) >> 11) + 0.5) / 0x1p53;
}

static double normal(struct random *random)
{
    double radius = sqrt(-2 * log(uniform(random)));
    return radius * cos(2 * M_PI * uniform(random));
}

/* Log-normal noise, a drift that the targets share, and 5% of rounds at a half to a fifth. */
static struct document simulate(const struct world *world, struct random *random)
{
    struct result rows[MOST_TARGETS] = {0};
    double drift = 0;
    for (size_t round = 0; round < world->rounds; round++) {
        if (world->basis == BASIS_PAIRED_ROUNDS)
            drift += 0.1 * normal(random) - 0.03;
        for (size_t i = 0; i < world->targets; i++) {
            double speed = (i ? world->ratio : 1) * exp(drift + world->noise * normal(random));
            if (uniform(random) < 0.05)
                speed *= 0.2 + 0.3 * uniform(random);
            add_sample(&rows[i], speed);
        }
    }
    return judge_rows(rows, world->targets, world->basis, world->margin_pct);
}

/* Shares of the trials in which any target was told apart, and in which all were covered. */
struct outcome {
    double told_apart, covered;
};

static struct outcome try_out(struct world world, unsigned trials)
{
    struct random random = random_stream(5, world.rounds);
    struct outcome outcome = {0};
    for (unsigned trial = 0; trial < trials; trial++) {
        struct document document = simulate(&world, &random);
        bool told_apart = false, covered = true;
        FOR_EACH (const struct comparison, found, comparisons_of(&document)) {
            told_apart |= found->verdict == COMPARED_FASTER || found->verdict == COMPARED_SLOWER;
            /* An interval is withheld only if it holds 1. */
            covered &= isnan(found->low) ? world.ratio == 1
                                         : found->low <= world.ratio && world.ratio <= found->high;
        }
        outcome.told_apart += told_apart / (double)trials;
        outcome.covered += covered / (double)trials;
        document_free(&document);
    }
    printf("ratio %.2f, noise %.0f%%, margin %.0f%%, %zu targets, %zu %s: told apart %.1f%%, "
           "covered %.1f%%\n",
           world.ratio, 100 * world.noise, world.margin_pct, world.targets, world.rounds,
           comparison_basis_names[world.basis], 100 * outcome.told_apart, 100 * outcome.covered);
    return outcome;
}

static void equal_targets_are_seldom_told_apart(void)
{
    static const struct world worlds[] = {
        {1, 0.01, 2, 10, 2, BASIS_PAIRED_ROUNDS}, {1, 0.03, 2, 10, 2, BASIS_PAIRED_ROUNDS},
        {1, 0.10, 2, 10, 2, BASIS_PAIRED_ROUNDS}, {1, 0.03, 0, 10, 2, BASIS_PAIRED_ROUNDS},
        {1, 0.05, 2, 3, 2, BASIS_PAIRED_ROUNDS},  {1, 0.05, 2, 30, 2, BASIS_PAIRED_ROUNDS},
        {1, 0.05, 2, 10, 6, BASIS_PAIRED_ROUNDS}, {1, 0.05, 2, 5, 2, BASIS_RUNS},
    };
    for (size_t i = 0; i < COUNT_OF(worlds); i++) {
        struct outcome outcome = try_out(worlds[i], worlds[i].targets > 2 ? 1500 : 4000);
        CHECK(outcome.told_apart <= 0.05);
        CHECK(outcome.covered >= 0.93);
    }
}

static void a_real_difference_is_found_and_covered(void)
{
    struct outcome outcome =
        try_out((struct world){0.91, 0.02, 2, 10, 2, BASIS_PAIRED_ROUNDS}, 4000);
    CHECK(outcome.covered >= 0.93);
    CHECK(outcome.told_apart >= 0.8);
}

static void the_rounds_advised_settle_it(void)
{
    double baseline[400], other[400];
    for (size_t i = 0; i < COUNT_OF(other); i++) {
        baseline[i] = 100;
        other[i] = 104 * exp(0.1 * sin(2 * M_PI * (double)i / 8));
    }
    struct comparison first = judge_speeds(baseline, other, 8, 1);
    CHECK_EQUAL(first.verdict, COMPARED_UNCLEAR);
    CHECK_CONTAINS(first.sentence, "rounds would settle it");
    if (!CHECK(first.rounds_needed > 8 && first.rounds_needed <= COUNT_OF(other)))
        return;
    CHECK_EQUAL(judge_speeds(baseline, other, first.rounds_needed, 1).verdict, COMPARED_FASTER);
    CHECK_EQUAL(judge_speeds(baseline, other, first.rounds_needed / 2 / 8 * 8, 1).verdict,
                COMPARED_UNCLEAR);
}

/* Student's t with 2 degrees of freedom, which has a closed form: 4.30265 at 95%. */
static void two_runs_a_side_pool_their_variances(void)
{
    struct result rows[2] = {{.id = "old"}, {.id = "new"}};
    add_sample(&rows[0], 1000);
    add_sample(&rows[0], 1001);
    add_sample(&rows[1], 950);
    add_sample(&rows[1], 1010);
    struct document document = judge_rows(rows, 2, BASIS_RUNS, 2);
    CHECK_NEAR(comparisons_of(&document).items[0].low, 0.858177947865, 1e-9);
    CHECK_NEAR(comparisons_of(&document).items[0].high, 1.116949533516, 1e-9);
    document_free(&document);
}

static void two_samples_give_no_absurd_interval_or_advice(void)
{
    struct random random = random_stream(7, 0);
    unsigned unclear = 0, told_apart = 0;
    for (unsigned trial = 0; trial < 2000; trial++) {
        struct world world = {1, 0.03, 2, 2, 2, trial % 2 ? BASIS_RUNS : BASIS_PAIRED_ROUNDS};
        struct document document = simulate(&world, &random);
        const struct comparison *found = comparisons_of(&document).items;
        told_apart += found->verdict == COMPARED_FASTER || found->verdict == COMPARED_SLOWER;
        if (found->verdict == COMPARED_UNCLEAR) {
            unclear++;
            CHECK(isnan(found->low) || found->high / found->low <= 4);
            CHECK(found->rounds_needed <= 10);
        }
        document_free(&document);
    }
    CHECK(unclear > 1500 && told_apart <= 100);
}

int main(void)
{
    commands_register();
    RUN(paired_intervals_agree_with_scipy);
    RUN(the_four_verdicts);
    RUN(a_stall_neither_decides_nor_goes_unsaid);
    RUN(one_round_or_a_missing_figure_gives_no_verdict);
    RUN(wild_samples_give_no_interval);
    RUN(equal_targets_are_seldom_told_apart);
    RUN(a_real_difference_is_found_and_covered);
    RUN(the_rounds_advised_settle_it);
    RUN(two_runs_a_side_pool_their_variances);
    RUN(two_samples_give_no_absurd_interval_or_advice);
    return check_summary();
}
