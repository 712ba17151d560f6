/*
 * The unit tests' harness: main() calls RUN() for each test and returns check_summary(), which
 * prints "N passed, N failed". A test goes on after a failed check.
 */
#ifndef RAWIO_TESTS_CHECK_H
#define RAWIO_TESTS_CHECK_H

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static int checks_failed, tests_passed, tests_failed;

static inline bool check_that(bool holds, const char *what, const char *file, int line)
{
    if (!holds) {
        checks_failed++;
        fprintf(stderr, "%s:%d: failed: %s\n", file, line, what);
    }
    return holds;
}

static inline bool check_equal(uint64_t got, uint64_t wanted, const char *what, const char *file,
                               int line)
{
    if (!check_that(got == wanted, what, file, line))
        fprintf(stderr, "    got %" PRIu64 ", wanted %" PRIu64 "\n", got, wanted);
    return got == wanted;
}

static inline bool check_near(double got, double wanted, double share, const char *what,
                              const char *file, int line)
{
    bool holds = check_that(fabs(got - wanted) <= fabs(wanted) * share, what, file, line);
    if (!holds)
        fprintf(stderr, "    got %.12g, wanted %.12g\n", got, wanted);
    return holds;
}

static inline bool check_text(const char *got, const char *wanted, bool whole, const char *what,
                              const char *file, int line)
{
    bool holds = whole ? strcmp(got, wanted) == 0 : strstr(got, wanted) != NULL;
    if (!check_that(holds, what, file, line))
        fprintf(stderr, "    got \"%s\", wanted \"%s\"\n", got, wanted);
    return holds;
}

#define CHECK(condition) check_that(condition, #condition, __FILE__, __LINE__)
#define CHECK_EQUAL(got, wanted) \
    check_equal((uint64_t)(got), (uint64_t)(wanted), #got, __FILE__, __LINE__)
/* Within a share of the wanted value: 0.01 is 1%. */
#define CHECK_NEAR(got, wanted, share) \
    check_near((double)(got), (double)(wanted), share, #got, __FILE__, __LINE__)
#define CHECK_TEXT(got, wanted) check_text(got, wanted, true, #got, __FILE__, __LINE__)
#define CHECK_CONTAINS(got, part) check_text(got, part, false, #got, __FILE__, __LINE__)

static inline void check_run(void (*test)(void), const char *name)
{
    int before = checks_failed;
    test();
    if (checks_failed == before) {
        tests_passed++;
    } else {
        tests_failed++;
        fprintf(stderr, "FAILED %s\n", name);
    }
}

#define RUN(test) check_run(test, #test)

static inline int check_summary(void)
{
    printf("%d passed, %d failed\n", tests_passed, tests_failed);
    return tests_failed > 0;
}

#endif
