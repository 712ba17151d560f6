/* The wanted values are SciPy 1.10's; each test names the call. */
#include "base/stats.h"

#include "base/compiler.h"
#include "check.h"

/* scipy.stats.t.isf((1 - confidence) / 2, freedom) */
static void quantiles_of_t(void)
{
    static const double cases[][3] = {
        {0.95, 1, 12.706204736432095},    {0.95, 2, 4.302652729911275},
        {0.95, 9, 2.2621571627409915},    {0.95, 3.7, 2.8675207071912086},
        {0.9875, 7, 3.3352949398170852},  {0.999, 1.3, 153.2658927735036},
        {0.95, 9999, 1.9602012636213575}, {0.99999, 40, 5.052952854188292},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_NEAR(student_t(cases[i][0], cases[i][1]), cases[i][2], 1e-7);
    CHECK(isnan(student_t(0.95, 0)));
    CHECK(isnan(student_t(1, 5)));
    CHECK(isnan(student_t(0.95, NAN)));
}

#define TEN_VALUES                                             \
    {                                                          \
        10.2, 9.8, 10.5, 10.1, 9.6, 4.0, 10.3, 9.9, 10.0, 10.4 \
    }
#define TWELVE_VALUES                                               \
    {                                                               \
        9.1, 9.4, 8.8, 9.0, 9.5, 9.2, 14.0, 8.9, 9.3, 9.1, 8.7, 9.6 \
    }

/* scipy.stats.t.interval(0.95, 9, mean(a), sem(a)) */
static void interval_of_a_mean(void)
{
    const double values[] = TEN_VALUES;
    struct moments moments = {0};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        moments_add(&moments, values[i]);
    CHECK_NEAR(moments_deviation(&moments), 1.9452506265260527, 1e-12);
    CHECK_NEAR(moments.mean - moments_margin(&moments, 0.95), 8.08845153050602, 1e-9);
    CHECK_NEAR(moments.mean + moments_margin(&moments, 0.95), 10.87154846949398, 1e-9);
}

/* At a confidence of 1 - p the interval just reaches zero, which checks the freedom too. */
static void check_t_test(struct mean difference, double statistic, double p)
{
    CHECK_NEAR(difference.value / sqrt(difference.variance), statistic, 1e-12);
    CHECK_NEAR(mean_margin(difference, 1 - p), difference.value, 1e-8);
}

/* scipy.stats.trim_mean(a, 0.1) and ttest_ind(a, b, equal_var=False, trim=0.1) */
static void yuens_test(void)
{
    double a[] = TEN_VALUES, b[] = TWELVE_VALUES;
    struct mean of_a = trimmed_mean(a, COUNT_OF(a)), of_b = trimmed_mean(b, COUNT_OF(b));
    CHECK_NEAR(of_a.value, 10.0375, 1e-12);
    CHECK_NEAR(of_b.value, 9.19, 1e-12);
    check_t_test(mean_difference(of_a, of_b), 5.361692084811991, 8.544757280421274e-05);
}

/* scipy.stats.ttest_ind(a[:4], b[:3], equal_var=False) */
static void welchs_test(void)
{
    double a[] = TEN_VALUES, b[] = TWELVE_VALUES;
    check_t_test(mean_difference(trimmed_mean(a, 4), trimmed_mean(b, 3)), 4.657094007013808,
                 0.007862027020163032);
}

static void too_few_or_equal_values(void)
{
    double same[] = {3, 3, 3};
    CHECK(isnan(trimmed_mean(same, 0).value));
    CHECK(isnan(mean_margin(trimmed_mean(same, 1), 0.95)));
    CHECK(mean_margin(mean_difference(trimmed_mean(same, 3), trimmed_mean(same, 2)), 0.95) == 0);
}

static void the_steady_state_criterion(void)
{
    double range, slope;
    CHECK(is_steady((double[]){96, 98, 100, 102, 104}, &range, &slope));
    CHECK_NEAR(slope, 8, 1e-12);
    CHECK(is_steady((double[]){97, 97, 112, 97, 97}, &range, &slope));
    CHECK_NEAR(range, 15, 1e-12);
    CHECK(!is_steady((double[]){94, 97, 100, 103, 106}, &range, &slope));
    CHECK(range <= 20 && slope > 10);
    CHECK(!is_steady((double[]){106, 103, 100, 97, 94}, &range, &slope));
    CHECK(!is_steady((double[]){100, 111, 89, 100, 100}, &range, &slope));
    CHECK(range > 20 && fabs(slope) <= 10);
    CHECK(!is_steady((double[]){0, 0, 0, 0, 0}, &range, &slope));
}

int main(void)
{
    RUN(quantiles_of_t);
    RUN(interval_of_a_mean);
    RUN(yuens_test);
    RUN(welchs_test);
    RUN(too_few_or_equal_values);
    RUN(the_steady_state_criterion);
    return check_summary();
}
