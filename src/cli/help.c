#include "cli/help.h"

static void write_usage(const struct command *command, struct buffer *out)
{
    if (command != commands) {
        buffer_format(out, "usage: rawio %s [options] %s\n       %s\n", command->name,
                      command->operands, command->summary);
        return;
    }
    buffer_add(out, "rawio tests storage with no file system in the way.\n\nusage:\n");
    for (const struct command *each = commands; each->name; each++) {
        char line[64];
        TEXT_FORMAT(line, "%s %s", each == commands ? "[TESTS] [options]" : each->name,
                    each->operands);
        buffer_format(out, "  rawio %-28s %s\n", line, each->summary);
    }
    buffer_add(out,
               "\nA TARGET is a raw or block device, an existing file, or a directory for a\n"
               "scratch file. Write tests destroy data, so they refuse a target that holds any.\n");
}

static void write_option(const struct option *option, struct buffer *out)
{
    char spelling[64] = "";
    if (option->letters[0])
        TEXT_FORMAT(spelling, "%s, ", option->letters[0]);
    TEXT_APPEND(spelling, "%s", option->name);
    if (option->value)
        TEXT_APPEND(spelling, option->value_is_optional ? "[=%s]" : " %s", option->value);
    buffer_format(out, "  %-24s %s\n", spelling, option->help);
}

void help_write(const struct command *command, struct buffer *out)
{
    const char *heading = NULL;
    write_usage(command, out);
    for (const struct option *option = options; option->name; option++) {
        if (option->heading)
            heading = option->heading;
        if (!(option->commands & command->bit))
            continue;
        if (heading)
            buffer_format(out, "\n%s:\n", heading);
        heading = NULL;
        write_option(option, out);
    }
    buffer_format(out, "\nExamples:\n%s\n", command->examples);
    if (command == commands)
        buffer_add(out, "rawio COMMAND --help shows a command's options. ");
    buffer_add(out, "The manual is rawio(8).\n");
}
