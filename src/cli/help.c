#include "cli/help.h"

static const char *const headings[GROUP_COUNT] = {
    [GROUP_TESTS] = "Tests, in the order given (default -RR -SR)",
    [GROUP_LOAD] = "The load",
    [GROUP_SEVERAL] = "Several loads and targets",
    [GROUP_MEASURING] = "Measuring well",
    [GROUP_SAFETY] = "Safety",
    [GROUP_HOSTS] = "Several hosts",
    [GROUP_OUTPUT] = "Output",
};

static void write_synopsis(const char *words, const char *summary, struct buffer *out)
{
    buffer_format(out, "  rawio %-28s %s\n", words, summary);
}

static void write_usage(const struct command *command, struct buffer *out)
{
    if (command != PLAIN_RUN) {
        buffer_format(out, "usage: rawio %s [options] %s\n       %s\n", command->name,
                      command->operands, command->summary);
        return;
    }
    buffer_add(out, "rawio measures and tests storage.\n\nusage:\n");
    FOR_EACH_COMMAND (each) {
        char line[64];
        TEXT_FORMAT(line, "%s %s", each == PLAIN_RUN ? "[TESTS] [options]" : each->name,
                    each->operands);
        write_synopsis(line, each->summary, out);
    }
    write_synopsis(HELP_WORD " [COMMAND]", HELP_SUMMARY, out);
    buffer_add(out,
               "\nA TARGET is a device, an existing file, or a directory in which to make a\n"
               "scratch file. Write tests destroy data, so they refuse a target that holds any.\n");
}

static void write_option(const struct option *option, const char *help, struct buffer *out)
{
    char spelling[64] = "";
    if (option->letters[0])
        TEXT_FORMAT(spelling, "%s, ", option->letters[0]);
    TEXT_APPEND(spelling, "%s", option->name);
    if (option_placeholder(option))
        TEXT_APPEND(spelling, option->value_is_optional ? "[=%s]" : " %s",
                    option_placeholder(option));
    buffer_format(out, "  %-24s %s\n", spelling, help);
}

void help_write(const struct command *command, bool verbose, struct buffer *out)
{
    bool is_short = command == PLAIN_RUN && !verbose;
    enum option_group group = GROUP_COUNT;
    write_usage(command, out);
    buffer_format(out, "\nExamples:\n%s", command->examples);
    FOR_EACH_OPTION (known) {
        const char *help = option_help(known, command);
        if (!help || (is_short && !known->option->is_common))
            continue;
        if (group != known->option->group) {
            group = known->option->group;
            buffer_format(out, "\n%s:\n", headings[group] ? headings[group] : command->heading);
        }
        write_option(known->option, help, out);
    }
    buffer_add(out, "\nDefaults are in parentheses. The manual is rawio");
    if (command != PLAIN_RUN)
        buffer_format(out, "-%s", command->name);
    buffer_add(out, "(8).\n");
    if (command == PLAIN_RUN || text_equal(command->name, "compare"))
        buffer_add(out,
                   "stripe-compare builds stripes and RAID on spare disks, and compares them.\n");
    if (is_short)
        buffer_add(out, "rawio --help -v shows more options.\n");
}
