#include "analysis/probes.h"

#include <math.h>

#define HEADROOM 1.1
#define AS_GOOD 0.98

double probe_figure(enum test test, const struct run_summary *run)
{
    return test_is_sequential(test) ? run->kib_per_s * 1024 : run_requests_per_s(run);
}

double probe_goal(const struct load_spec *load)
{
    double goal = test_is_sequential(load->load.test) ? (double)load->min_rate : load->min_iops;
    return goal > 0 ? goal : INFINITY;
}

bool probe_suffices(double figure, double goal)
{
    return figure >= goal * HEADROOM;
}

size_t probe_choose(const double *figures, size_t count, double goal)
{
    double best = 0;
    for (size_t i = 0; i < count; i++)
        best = fmax(best, figures[i]);
    double wanted = best >= goal ? fmax(goal, best * AS_GOOD) : best * AS_GOOD;
    for (size_t i = 0; i < count; i++)
        if (figures[i] >= wanted || probe_suffices(figures[i], goal))
            return i;
    return count - 1;
}
