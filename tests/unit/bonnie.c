/* The command lines and the formats of Bonnie and Bonnie++, and the small files' order. */
#include <stdlib.h>

#include "base/permutation.h"
#include "check.h"
#include "cmd/fs/names.h"
#include "compat/bonnie/arguments.h"

static struct bonnie_arguments arguments;
static struct error error;

static bool parse(enum bonnie_dialect dialect, const char *line)
{
    static char words[256];
    char *argv[32] = {words};
    int argc = 1;
    TEXT_COPY(words, line);
    for (char *word = strtok(words, " "); word; word = strtok(NULL, " "))
        argv[argc++] = word;
    return bonnie_parse(dialect, argc, argv, 4 * GIB, &arguments, &error);
}

static void lines_in_use_at_their_real_sizes(void)
{
    const struct fs_detail *load = &arguments.plan.load;
    CHECK(parse(BONNIE, "-d /data1 -s 2046 -m billing-center"));
    CHECK(load->file_bytes == 2046 * MIB && load->chunk_bytes == 16384 && load->files == 0);
    CHECK_TEXT(arguments.directory, "/data1");
    CHECK(parse(BONNIEPP_1_98, "-n 0 -u 0 -r 15868 -s 31736 -f -b -d /tmp"));
    CHECK(load->file_bytes == 31736 * MIB && load->synced && !load->per_char_bytes && !load->files);
    CHECK(parse(BONNIEPP_1_98, "-d /mnt/gpfs -s 16000:1048576 -r 1024 -u root"));
    CHECK(load->chunk_bytes == MIB && load->per_char_bytes == 3 * MIB && load->files == 16384);
    CHECK(parse(BONNIEPP_1_03, "-q -x4 -d /mnt/sdq -u 0:0 -f -r500"));
    CHECK(load->file_bytes == GIB && arguments.runs == 4 && arguments.quiet);
    CHECK_TEXT(arguments.group, "0");
    CHECK(parse(BONNIEPP_1_98, "-d /data/sdc -n 98:800k:500k:1000:32k -s0 -u root"));
    CHECK(load->files == 98 * KIB && load->file_max_bytes == 800 * KIB && !load->file_bytes);
    CHECK(load->directories == 1000 && arguments.plan.small_chunk_bytes == 32 * KIB);
}

static void sizes_and_their_defaults(void)
{
    const struct fs_detail *load = &arguments.plan.load;
    CHECK(parse(BONNIE, "") && load->file_bytes == 100 * MIB);
    CHECK(parse(BONNIEPP_1_98, "") && load->file_bytes == 8 * GIB && load->seekers == 5);
    CHECK(parse(BONNIEPP_1_98, "-r0") && load->file_bytes == 300 * MIB);
    CHECK(parse(BONNIEPP_1_98, "-s 2T -f20") && load->file_bytes == 2048 * GIB);
    CHECK_EQUAL(load->per_char_bytes, 20 * MIB);
    CHECK(parse(BONNIEPP_1_03, "-s 8g") && load->per_char_bytes == 8 * GIB);
    CHECK(parse(BONNIEPP_1_98, "-s 16384k:32k") && load->file_bytes == 16 * GIB);
    CHECK(arguments.size_had_k);
    CHECK(parse(BONNIEPP_1_98, "-y -c 8") && arguments.wait == WAIT_AT_BARRIER);
    CHECK_EQUAL(load->seekers, 8);
}

static void bad_lines_name_their_fault(void)
{
    static const char *const cases[][2] = {
        {"-s", "needs a value"},
        {"-s 1.5g", "whole number"},
        {"-s 8g:300", "power of two"},
        {"-s 8g:2m", "power of two"},
        {"-s 8g:8k:1:0", "from 1 to"},
        {"-s 99999999999t", "is not from"},
        {"-s0 -n0", "nothing to test"},
        {"-s 100", "twice the memory"},
        {"-n 1:5:6", "largest size"},
        {"-n 1:0:0:2000", "too few files"},
        {"-c 0", "from 1 to 1024"},
        {"-p -2", "-p: "},
        {"-y x", "neither s nor p"},
        {"-z 1 -Z f", "choose one"},
        {"/tmp", "with -d"},
        {"-u :g", "a name has"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (CHECK(!parse(BONNIEPP_1_98, cases[i][0]) && error.class == ERROR_USAGE))
            CHECK_CONTAINS(error.message, cases[i][1]);
    CHECK(!parse(BONNIE, "-q"));
}

static struct buffer printed(enum bonnie_dialect dialect, const char *line)
{
    static const double rates[] = {540.9, 745124, 51776, 2205, 1203968, 55.44,
                                   793,   17650,  1e9,   827,  1945,    1416};
    struct document document = {0};
    struct buffer out = {0};
    CHECK(parse(dialect, line));
    for (enum test test = TEST_PUTC; test < TEST_COUNT; test++) {
        struct result *row = LIST_ADD(document.results);
        *row = (struct result){.test = test, .seconds = test == TEST_SEQ_DEL ? 0.49 : 0.5};
        row->kib_per_s = row->iops = rates[test - TEST_PUTC];
        row->total_pct = 99.94;
        row->latency_ns.max = test == TEST_PUTC      ? 99999999
                              : test == TEST_SEEKS   ? 100 * NS_PER_MS
                              : test == TEST_RAN_DEL ? 100 * NS_PER_S
                                                     : 5000;
    }
    struct bonnie_run run = {dialect, "box", &arguments.plan.load, 1, 7, &document};
    bonnie_table(&run, &out);
    if (dialect != BONNIE)
        bonnie_csv(&run, &out);
    document_free(&document);
    return out;
}

static void the_1_98_table_and_csv(void)
{
    struct buffer out = printed(BONNIEPP_1_98, "-s 63g -n 98:800k:500k:10");
    CHECK_TEXT(out.data,
               "Version  1.98       ------Sequential Output------ --Sequential Input- --Random-\n"
               "                    -Per Chr- --Block-- -Rewrite- -Per Chr- --Block-- --Seeks--\n"
               "Name:Size etc        /sec %CP  /sec %CP  /sec %CP  /sec %CP  /sec %CP  /sec %CP\n"
               "box             63G  540k  99  727m  99 50.6m  99 2205k  99  1.1g  99  55.4  99\n"
               "Latency             99999us       5us       5us       5us       5us     100ms\n"
               "Version  1.98       ------Sequential Create------ --------Random Create--------\n"
               "box                 -Create-- --Read--- -Delete-- -Create-- --Read--- -Delete--\n"
               "files:max:min        /sec %CP  /sec %CP  /sec %CP  /sec %CP  /sec %CP  /sec %CP\n"
               "98:819200:512000/10   793  99 17650  99 +++++ +++   827  99  1945  99  1416  99\n"
               "Latency                 5us       5us       5us       5us       5us      100s\n"
               "1.98,1.98,box,1,7,63G,,8192,5,540,99,745124,99,51776,99,2205,99,1203968,99,55.4,99,"
               "98,819200,512000,,10,793,99,17650,99,+++++,+++,827,99,1945,99,1416,99,"
               "99999us,5us,5us,5us,5us,100ms,5us,5us,5us,5us,5us,100s\n");
    buffer_free(&out);
}

static void the_older_tables(void)
{
    struct buffer out = printed(BONNIEPP_1_03, "-s 16000:1024k");
    CHECK_CONTAINS(out.data, "\nbox    16000M:1024k   540  99 745124  99 51776  99  2205  99");
    CHECK_CONTAINS(out.data, "\nbox,16000M:1024k,540,99,745124,99,51776,99,2205,99,1203968,99,"
                             "55.4,99,16,793,99,17650,99,+++++,+++,827,99,1945,99,1416,99\n");
    buffer_free(&out);
    out = printed(BONNIE, "");
    CHECK_CONTAINS(out.data, "\nbox       100   540 99.9 745124 99.9 51776 99.9  2205 99.9 1203968 "
                             "99.9  55.4 99.9\n");
    buffer_free(&out);
}

static void a_shuffle_has_each_number_once(void)
{
    for (uint64_t count = 1; count < 5000; count += count / 8 + 1) {
        bool *seen = memory_zeroed((size_t)count, sizeof *seen);
        uint64_t different = 0, rises = 0, last = 0;
        for (uint64_t place = 0; place < count; place++) {
            uint64_t number = shuffled(place, count, count);
            different += !seen[number];
            seen[number] = true;
            rises += number > last;
            last = number;
        }
        CHECK_EQUAL(different, count);
        if (count > 500)
            CHECK_NEAR(rises, (double)count / 2, 0.15);
        free(seen);
    }
}

static void files_are_spread_over_directories_and_sizes(void)
{
    CHECK(parse(BONNIEPP_1_98, "-s0 -n 1:12:10:7 -c 3"));
    struct file_set set = file_set_of(&arguments.plan, TEST_RAN_CREATE, 0);
    struct small_file file;
    unsigned sizes = 0;
    CHECK_EQUAL(file_set_first(&set, 7), 342);
    for (uint64_t i = 0; i < set.count; i++) {
        file_set_get(&set, i, &file);
        CHECK(file_set_first(&set, file.directory) <= i &&
              i < file_set_first(&set, file.directory + 1));
        CHECK(text_starts_with(file.path, file_set_directory(&set, file.directory).text));
        sizes |= 1U << file.size;
    }
    CHECK_EQUAL(sizes, 7 << 10);
}

int main(void)
{
    RUN(lines_in_use_at_their_real_sizes);
    RUN(sizes_and_their_defaults);
    RUN(bad_lines_name_their_fault);
    RUN(the_1_98_table_and_csv);
    RUN(the_older_tables);
    RUN(a_shuffle_has_each_number_once);
    RUN(files_are_spread_over_directories_and_sizes);
    return check_summary();
}
