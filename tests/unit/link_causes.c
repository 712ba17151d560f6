/* slow-link and link-bound, on made figures. */
#include <stdlib.h>

#include "analysis/links.h"
#include "base/units.h"
#include "check.h"

#define MB UINT64_C(1000000)

static struct uplink controller = {"PCIe 0000:03:00.0", "5 GT/s x2", 1000 * MB};
static const struct disk_link sata = {LINK_SATA, "6 Gbit/s", "6 Gbit/s",
                                      600 * MB,  600 * MB,   .uplinks = {&controller, 1}};
static const struct disk_link usb = {LINK_USB, "480 Mbit/s", "5 Gbit/s",
                                     60 * MB,  500 * MB,     .held_by = "a USB 2 port"};
static const struct disk_link pcie = {LINK_PCIE,   "2.5 GT/s x4",
                                      "8 GT/s x4", 1000 * MB,
                                      3938 * MB,   .held_by = "the bridge 0000:02:00.0"};

/* Each of so many disks is the target of a job of its own. Rates are in MB a second. */
struct load_on {
    const struct disk_link *link;
    unsigned disks;
    uint64_t read, written;
    double busy_share, rate;
};

static const char *said(const char *code, struct load_on load)
{
    static struct warning kept;
    struct layer disks[4] = {0};
    traffic_list traffic = {0};
    struct layer_counters did = {.known = true,
                                 .read.bytes = load.read * MB,
                                 .write.bytes = load.written * MB,
                                 .busy_ns = (uint64_t)(load.busy_share * 1e9),
                                 .clock_ns = NS_PER_S};
    for (unsigned i = 0; i < load.disks; i++) {
        disks[i] = (struct layer){.kind = LAYER_DISK, .serial = "S1", .link = *load.link};
        TEXT_FORMAT(disks[i].name, "sd%c", 'a' + i);
        /* Two jobs on a disk each see all that it did. */
        for (int job = 0; job < 2; job++)
            traffic_add(&traffic, &disks[i], &(counter_list){&did, 1});
    }
    struct result result = {.complete = true, .ios = 1000, .seconds = 1, .target.stack = disks};
    result.job.load.rate = load.rate;
    warn_links(&traffic, &result);
    const struct warning *warning = warning_find(&result.warnings, code);
    TEXT_COPY(kept.message, warning ? warning->message : "none");
    result_free(&result);
    free(traffic.items);
    return kept.message;
}

#define SAID(code, ...) said(code, (struct load_on){.link = __VA_ARGS__})

static void a_slow_link_says_where(void)
{
    CHECK_TEXT(SAID("slow-link", &usb, 1, .read = 1, .rate = 10),
               "The USB link of sda (serial S1) runs at 480 Mbit/s (57.2 MiB/s), and the disk can "
               "do 5 Gbit/s (477 MiB/s). It is held back by a USB 2 port. Try another cable, or a "
               "faster port.");
    CHECK_CONTAINS(SAID("slow-link", &pcie, 1, .read = 100), "by the bridge 0000:02:00.0");
    CHECK_TEXT(SAID("slow-link", &sata, 1, .read = 100), "none");
    struct disk_link unknown = usb;
    unknown.most_bytes_per_s = 0;
    CHECK_TEXT(SAID("slow-link", &unknown, 1, .read = 1), "none");
}

static void a_link_that_slowed_itself_is_not_slow(void)
{
    CHECK(links_may_be_idle(&(struct layer){.link = pcie}));
    CHECK(!links_may_be_idle(&(struct layer){.link = usb}));
    CHECK_TEXT(SAID("slow-link", &pcie, 1, .read = 0), "none");
    CHECK_TEXT(SAID("slow-link", &pcie, 1, .read = 1, .busy_share = 0.01, .rate = 10), "none");
    CHECK_CONTAINS(SAID("slow-link", &pcie, 1, .read = 500, .busy_share = 0.9, .rate = 9000),
                   "sda");
    CHECK_TEXT(SAID("slow-link", &pcie, 1, .read = 3000), "none");
    CHECK_TEXT(SAID("link-bound", &pcie, 1, .read = 3000), "none");
}

static void a_full_link_is_named(void)
{
    CHECK_CONTAINS(
        SAID("link-bound", &sata, 1, .read = 550),
        "sda moved 525 MiB/s, which is about all that its SATA link of 6 Gbit/s carries");
    CHECK_CONTAINS(SAID("link-bound", &sata, 1, .read = 260, .written = 260), "SATA link");
    CHECK_CONTAINS(SAID("link-bound", &usb, 1, .written = 38), "USB link");
    CHECK_CONTAINS(SAID("link-bound", &sata, 4, .read = 210),
                   "Together, 4 disks moved 801 MiB/s through PCIe 0000:03:00.0");
    CHECK_TEXT(SAID("link-bound", &sata, 2, .read = 210), "none");
    CHECK_TEXT(SAID("link-bound", &usb, 1, .read = 20), "none");
    CHECK_TEXT(SAID("link-bound", &pcie, 1, .read = 450, .written = 450), "none");
}

int main(void)
{
    RUN(a_slow_link_says_where);
    RUN(a_link_that_slowed_itself_is_not_slow);
    RUN(a_full_link_is_named);
    return check_summary();
}
