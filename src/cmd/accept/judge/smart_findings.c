#include "cmd/accept/judge/smart_findings.h"

#include <math.h>

#include "base/units.h"

#define LOW_SPARE_MARGIN 10 /* percentage points above the threshold */
#define FARM_MARGIN_HOURS 48

void smart_keep_alarms(struct smart *now, const struct smart *earlier)
{
    if (!now->available)
        return;
    if (earlier->health == SMART_FAILED)
        now->health = SMART_FAILED;
    if (!now->failing_now[0])
        TEXT_COPY(now->failing_now, earlier->failing_now);
    now->critical_warning |= earlier->critical_warning;
    now->overheated |= earlier->overheated;
}

static const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

static bool grew(remark_list *reasons, const char *what, double before, double after)
{
    if (after > before)
        remark_add(reasons, "SMART's count of %s grew from %.0f to %.0f.", what, before, after);
    return after > before;
}

static void judge_growth(const struct smart *before, const struct smart *after,
                         remark_list *reasons)
{
    grew(reasons, "reallocated sectors", before->reallocated, after->reallocated);
    grew(reasons, "sectors that were ever pending", before->total_pending, after->total_pending);
    grew(reasons, "media errors", before->media_errors, after->media_errors);
    size_t count = reasons->count;
    grew(reasons, "reported uncorrectable errors", before->reported_uncorrectable,
         after->reported_uncorrectable);
    grew(reasons, "offline uncorrectable errors", before->offline_uncorrectable,
         after->offline_uncorrectable);
    grew(reasons, "the flash's uncorrectable errors", before->flash_uncorrectable,
         after->flash_uncorrectable);
    /* A run that rawio 1.0 began has only this figure in its first reading. */
    if (reasons->count == count)
        grew(reasons, "uncorrectable errors", before->uncorrectable, after->uncorrectable);
}

/* Writing a pending sector heals or reallocates it, so only one that was written is damning. */
static void judge_pending(struct acceptance *acceptance, bool wrote_all)
{
    const struct smart *before = &acceptance->smart_before, *after = &acceptance->smart_after;
    if (before->available &&
        grew(&acceptance->reasons, "pending sectors", before->pending, after->pending))
        return;
    if (!(after->pending > 0))
        return;
    if (wrote_all && acceptance->size_bytes >= after->capacity_bytes)
        remark_add(&acceptance->reasons,
                   "SMART still counts %.0f pending sectors after every sector was written.",
                   after->pending);
    else
        warning_add(&acceptance->warnings, "pending",
                    "SMART counts %.0f pending sectors; only writing the whole disk shows whether "
                    "they heal",
                    after->pending);
}

static void judge_alarms(const struct smart *worst, remark_list *reasons)
{
    static const char *const critical_warnings[] = {
        "its spare is below the threshold",      NULL /* the temperature */,
        "its reliability is degraded",           "it has become read-only",
        "its volatile memory backup has failed", "its persistent memory region is unreliable",
        "it raises critical warning bit 6",      "it raises critical warning bit 7"};
    char causes[320] = "";
    for (unsigned bit = 0; bit < COUNT_OF(critical_warnings); bit++)
        if ((worst->critical_warning >> bit & 1) && critical_warnings[bit])
            TEXT_APPEND(causes, "%s %s", *causes ? ";" : ":", critical_warnings[bit]);
    if (worst->health == SMART_FAILED)
        remark_add(reasons, "The disk reports a failed SMART health status%s.", causes);
    if (worst->failing_now[0])
        remark_add(reasons, "SMART has an attribute at or below its threshold: %s.",
                   worst->failing_now);
}

static bool judge_own_self_test(const struct self_test *test, const char *when,
                                struct acceptance *acceptance)
{
    if (test->outcome == SELF_TEST_FAILED)
        remark_add(&acceptance->reasons, "The disk failed its self-test %s the run (%s).", when,
                   test->message);
    if (test->outcome == SELF_TEST_ABORTED && acceptance->finished)
        warning_add(&acceptance->warnings, "self-test",
                    "the self-test %s the run was abandoned: %s", when, test->message);
    return test->outcome == SELF_TEST_FAILED;
}

/* The log is a ring, so a new failure may push an old one out and leave the count as it was. */
static void judge_self_tests(struct acceptance *acceptance)
{
    const struct smart *before = &acceptance->smart_before, *after = &acceptance->smart_after;
    bool told = judge_own_self_test(&acceptance->smart.self_test_before, "before", acceptance);
    told |= judge_own_self_test(&acceptance->smart.self_test_after, "after", acceptance);
    bool is_new = before->available && after->available && before->failed_self_tests >= 0 &&
                  after->failed_self_tests > 0 &&
                  (after->failed_self_tests > before->failed_self_tests ||
                   !text_equal(before->last_failed_self_test, after->last_failed_self_test));
    if (is_new && !told)
        remark_add(&acceptance->reasons, "A self-test failed during the run (%s).",
                   after->last_failed_self_test);
    const struct smart *history =
        before->failed_self_tests >= 0 && before->available ? before : after;
    if (history->failed_self_tests > 0)
        warning_add(&acceptance->warnings, "self-test",
                    "the disk's log holds %.0f failed self-test%s (the latest: %s)",
                    history->failed_self_tests, plural(history->failed_self_tests),
                    history->last_failed_self_test);
}

static void warn_of_history(const struct smart *before, warning_list *warnings)
{
    if (before->reallocated > 0)
        warning_add(warnings, "reallocated",
                    "the disk had reallocated %.0f sector%s before this run", before->reallocated,
                    plural(before->reallocated));
    double errors = fmax(before->uncorrectable, before->media_errors);
    if (errors > 0)
        warning_add(warnings, "past-errors",
                    "the disk had logged %.0f uncorrectable error%s before this run", errors,
                    plural(errors));
    if (fabs(before->farm_hours - before->power_on_hours) > FARM_MARGIN_HOURS)
        warning_add(warnings, "farm-hours",
                    "SMART counts %.0f hours of use, but Seagate's FARM log counts %.0f: SMART may "
                    "have been reset, as on a used disk that is sold as new",
                    before->power_on_hours, before->farm_hours);
}

static void warn_of_attributes(const struct smart *before, const struct smart *after,
                               warning_list *warnings)
{
    char text[400] = "";
    if (after->crc_errors > before->crc_errors)
        warning_add(warnings, "cable",
                    "CRC errors grew from %.0f to %.0f: suspect the cable, the backplane or the "
                    "port, not the disk",
                    before->crc_errors, after->crc_errors);
    if (after->command_timeouts > before->command_timeouts)
        TEXT_APPEND(text, "; command time-outs grew from %.0f to %.0f", before->command_timeouts,
                    after->command_timeouts);
    if (after->logged_errors > before->logged_errors)
        TEXT_APPEND(text, "; the error log grew from %.0f to %.0f entries", before->logged_errors,
                    after->logged_errors);
    if (after->failed_earlier[0])
        TEXT_APPEND(text, "; at some time these were at or below their thresholds: %s",
                    after->failed_earlier);
    if (*text)
        warning_add(warnings, "smart-attribute", "%s", text + 2);
}

static void warn_of_wear(const struct smart *before, const struct smart *after,
                         warning_list *warnings)
{
    char text[400] = "";
    if (after->wear_pct >= 100)
        TEXT_APPEND(text, "; it has used %.0f%% of its rated life", after->wear_pct);
    if (after->spare_pct < before->spare_pct)
        TEXT_APPEND(text, "; its spare fell from %.0f%% to %.0f%%", before->spare_pct,
                    after->spare_pct);
    if (after->spare_pct < 100 && after->spare_pct <= after->spare_threshold_pct + LOW_SPARE_MARGIN)
        TEXT_APPEND(text, "; its spare is down to %.0f%%, and its threshold is %.0f%%",
                    after->spare_pct, after->spare_threshold_pct);
    if (*text)
        warning_add(warnings, "worn", "%s", text + 2);
}

static void warn_of_heat(const struct smart *worst, struct acceptance *acceptance)
{
    const struct smart_record *record = &acceptance->smart;
    double peak = acceptance->peak_temperature_c;
    char text[400] = "";
    if (worst->temperature_limit_c > 0 && peak > worst->temperature_limit_c)
        TEXT_APPEND(text, "; it reached %.0f C, and such a disk should stay within %.0f C", peak,
                    worst->temperature_limit_c);
    if (worst->overheated)
        TEXT_APPEND(text, "; it says that its temperature is past its own threshold");
    if (record->paused_seconds > 0)
        TEXT_APPEND(text, "; the run paused for %s above --max-temperature's %.0f C",
                    duration_label((uint64_t)(fmin(record->paused_seconds, 1e9) * 1e9)).text,
                    record->max_temperature_c);
    if (*text)
        warning_add(&acceptance->warnings, "hot", "%s; see to the cooling", text + 2);
}

static void warn_of_gaps(struct acceptance *acceptance)
{
    const struct smart *before = &acceptance->smart_before, *after = &acceptance->smart_after;
    if (before->available ? after->absence[0] != '\0' : after->available)
        warning_add(&acceptance->warnings, "smart-missing",
                    "SMART could not be read %s the run, so its counts may have grown unseen: %s",
                    before->available ? "after" : "before",
                    before->available ? after->absence : before->absence);
    if (acceptance->smart.max_temperature_c > 0 && !(acceptance->peak_temperature_c > 0))
        warning_add(&acceptance->warnings, "smart-missing",
                    "the disk gave no temperature, so --max-temperature had no effect");
    if (acceptance->smart.device[0] && !before->available)
        warning_add(&acceptance->warnings, "smart-missing", "--smart-device %s gave no reading: %s",
                    acceptance->smart.device, before->absence);
}

void smart_judge(struct acceptance *acceptance, bool wrote_all)
{
    const struct smart *first = &acceptance->smart_before, *last = &acceptance->smart_after;
    struct smart before = first->available ? *first : smart_absent("");
    struct smart after = last->available ? *last : before;
    smart_keep_alarms(&after, &before);
    judge_alarms(&after, &acceptance->reasons);
    if (last->available)
        judge_pending(acceptance, wrote_all);
    judge_growth(&before, &after, &acceptance->reasons);
    judge_self_tests(acceptance);
    warn_of_history(&before, &acceptance->warnings);
    warn_of_attributes(&before, &after, &acceptance->warnings);
    warn_of_wear(&before, &after, &acceptance->warnings);
    warn_of_heat(&after, acceptance);
    if (acceptance->finished)
        warn_of_gaps(acceptance);
}
