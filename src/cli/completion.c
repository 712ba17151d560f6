#include "cli/completion.h"

#include <string.h>

#include "cli/help.h"

#define MOST_SPELLINGS 3

/* What follows an option. */
enum argument { ARGUMENT_NONE, ARGUMENT_TEXT, ARGUMENT_CHOICE, ARGUMENT_FILE, ARGUMENT_DIRECTORY };

static enum argument argument_of(const struct option *option)
{
    if (option->kind == VALUE_NONE || option->value_is_optional)
        return ARGUMENT_NONE;
    if (option->choices)
        return ARGUMENT_CHOICE;
    if (option->kind == VALUE_FILE)
        return ARGUMENT_FILE;
    return option->kind == VALUE_DIRECTORY ? ARGUMENT_DIRECTORY : ARGUMENT_TEXT;
}

static bool takes_directories(const struct command *command)
{
    return command->operand_kind == OPERAND_DIRECTORY;
}

/* The long name and then the short ones; NULL past the last. */
static const char *spelling(const struct option *option, size_t index)
{
    if (index >= MOST_SPELLINGS)
        return NULL;
    return index == 0 ? option->name : option->letters[index - 1];
}

static void add_spellings(struct buffer *out, const struct option *option, const char *separator)
{
    for (size_t i = 0; spelling(option, i); i++)
        buffer_format(out, "%s%s", i ? separator : "", spelling(option, i));
}

static void add_choices(struct buffer *out, const struct option *option)
{
    for (size_t i = 0; option->choices[i]; i++)
        buffer_format(out, "%s%s", i ? " " : "", option->choices[i]);
}

static void add_command_names(struct buffer *out)
{
    FOR_EACH_NAMED_COMMAND (command)
        buffer_format(out, " %s", command->name);
}

/* For use between single quotes, with a backslash before each of the special characters. */
static void add_escaped(struct buffer *out, const char *text, const char *special)
{
    for (; *text; text++) {
        if (*text == '\'')
            buffer_add(out, "'\\'");
        else if (strchr(special, *text))
            buffer_add(out, "\\");
        buffer_add_bytes(out, text, 1);
    }
}

static void write_bash_command(const struct command *command, struct buffer *out)
{
    buffer_format(out, "    %s) options='", command == PLAIN_RUN ? "*" : command->name);
    FOR_EACH_OPTION (known)
        if (option_help(known, command)) {
            buffer_add(out, " ");
            add_spellings(out, known->option, " ");
        }
    buffer_format(out, "'%s ;;\n", takes_directories(command) ? " paths=-d" : "");
}

static void write_bash_argument(const struct option *option, struct buffer *out)
{
    enum argument argument = argument_of(option);
    if (argument == ARGUMENT_NONE)
        return;
    buffer_add(out, "    ");
    add_spellings(out, option, " | ");
    if (argument == ARGUMENT_CHOICE) {
        buffer_add(out, ") paths='' words='");
        add_choices(out, option);
        buffer_add(out, "' ;;\n");
    } else {
        buffer_format(out, ") paths=%s ;;\n",
                      argument == ARGUMENT_FILE        ? "-f"
                      : argument == ARGUMENT_DIRECTORY ? "-d"
                                                       : "''");
    }
}

static void write_bash(struct buffer *out)
{
    buffer_add(out, "# bash completion for rawio\n"
                    "_rawio() {\n"
                    "    local word=$2 previous=$3 options words='' paths=-f\n"
                    "    # bash splits --name=value into three words.\n"
                    "    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
                    "    case ${COMP_WORDS[1]} in\n");
    FOR_EACH_NAMED_COMMAND (command)
        write_bash_command(command, out);
    buffer_add(out, "    " HELP_WORD ") options=-v paths=''\n"
                    "        ((COMP_CWORD != 2)) || words='");
    add_command_names(out);
    buffer_add(out, "' ;;\n");
    write_bash_command(PLAIN_RUN, out);
    buffer_add(out, "    esac\n"
                    "    case $previous in\n");
    FOR_EACH_OPTION (known)
        write_bash_argument(known->option, out);
    buffer_add(out, "    *)\n"
                    "        ((COMP_CWORD > 1)) || words='" HELP_WORD);
    add_command_names(out);
    buffer_add(out, "'\n"
                    "        [[ $word != -* ]] || words=$options paths=''\n"
                    "        ;;\n"
                    "    esac\n"
                    "    mapfile -t COMPREPLY < <(\n"
                    "        compgen -W \"$words\" -- \"$word\"\n"
                    "        [[ -z $paths ]] || compgen \"$paths\" -- \"$word\"\n"
                    "    )\n"
                    "}\n"
                    "complete -o filenames -F _rawio rawio\n");
}

static void write_zsh_option(const struct option *option, const char *name, struct buffer *out)
{
    enum argument argument = argument_of(option);
    const char *joint = "";
    if (option_placeholder(option) && name == option->name)
        joint = option->value_is_optional ? "=-" : "=";
    buffer_format(out, "        '*%s%s[", name, joint);
    add_escaped(out, option->help, "[]:\\");
    buffer_add(out, "]");
    if (option_placeholder(option)) {
        buffer_add(out, option->value_is_optional ? "::" : ":");
        add_escaped(out, option_placeholder(option), ":\\");
        buffer_add(out, ":");
    }
    if (argument == ARGUMENT_CHOICE) {
        buffer_add(out, "(");
        add_choices(out, option);
        buffer_add(out, ")");
    } else if (argument == ARGUMENT_FILE || argument == ARGUMENT_DIRECTORY) {
        buffer_add(out, argument == ARGUMENT_FILE ? "_files" : "_files -/");
    }
    buffer_add(out, "' \\\n");
}

static void write_zsh_command(const struct command *command, struct buffer *out)
{
    if (command == PLAIN_RUN)
        buffer_add(out, "*)\n");
    else
        buffer_format(out, "%s)\n    shift words\n    ((CURRENT--))\n", command->name);
    buffer_add(out, "    _arguments -S \\\n");
    FOR_EACH_OPTION (known)
        for (size_t i = 0; option_help(known, command) && spelling(known->option, i); i++)
            write_zsh_option(known->option, spelling(known->option, i), out);
    buffer_format(out, "        '*:path:_files%s'\n    ;;\n",
                  takes_directories(command) ? " -/" : "");
}

static void write_zsh_name(const char *name, const char *summary, struct buffer *out)
{
    buffer_format(out, "    '%s:", name);
    add_escaped(out, summary, "\\");
    buffer_add(out, "'\n");
}

static void write_zsh(struct buffer *out)
{
    buffer_add(out, "#compdef rawio\n"
                    "local -a subcommands=(\n");
    FOR_EACH_NAMED_COMMAND (command)
        write_zsh_name(command->name, command->summary, out);
    write_zsh_name(HELP_WORD, HELP_SUMMARY, out);
    buffer_add(out, ")\n"
                    "if ((CURRENT == 2)) && [[ $PREFIX != -* ]]; then\n"
                    "    _alternative 'commands:command:{_describe command subcommands}' "
                    "'files:path:_files'\n"
                    "    return\n"
                    "fi\n"
                    "case $words[2] in\n" HELP_WORD ")\n"
                    "    ((CURRENT == 3)) && _describe command subcommands\n"
                    "    ;;\n");
    FOR_EACH_NAMED_COMMAND (command)
        write_zsh_command(command, out);
    write_zsh_command(PLAIN_RUN, out);
    buffer_add(out, "esac\n");
}

static void write_fish_option(const struct known_option *known, struct buffer *out)
{
    const struct option *option = known->option;
    buffer_add(out, "complete -c rawio -n '__rawio_in");
    FOR_EACH_COMMAND (command)
        if (option_help(known, command))
            buffer_format(out, " %s", command->name);
    buffer_format(out, "' -l %s", option->name + 2);
    /* As "old style" options, which fish does not cluster. */
    for (size_t i = 1; spelling(option, i); i++)
        buffer_format(out, " -o %s", spelling(option, i) + 1);
    static const char *const arguments[] = {
        [ARGUMENT_NONE] = "",
        [ARGUMENT_TEXT] = " -x",
        [ARGUMENT_CHOICE] = " -x -a '",
        [ARGUMENT_FILE] = " -r -F",
        [ARGUMENT_DIRECTORY] = " -x -a '(__fish_complete_directories)'",
    };
    buffer_add(out, arguments[argument_of(option)]);
    if (argument_of(option) == ARGUMENT_CHOICE) {
        add_choices(out, option);
        buffer_add(out, "'");
    }
    buffer_add(out, " -d '");
    add_escaped(out, option->help, "\\");
    buffer_add(out, "'\n");
}

static void write_fish_name(const char *name, const char *summary, struct buffer *out)
{
    buffer_format(out, "complete -c rawio -n __rawio_at_command -a %s -d '", name);
    add_escaped(out, summary, "\\");
    buffer_add(out, "'\n");
}

static void write_fish(struct buffer *out)
{
    buffer_add(out, "# fish completion for rawio\n"
                    "function __rawio_in\n"
                    "    set -l name (commandline -opc)[2]\n"
                    "    contains -- \"$name\" " HELP_WORD);
    add_command_names(out);
    buffer_format(out, "; or set name %s\n    contains -- $name $argv\nend\n", PLAIN_RUN->name);
    buffer_add(out, "function __rawio_at_command\n"
                    "    set -l words (commandline -opc)\n"
                    "    contains -- \"$words[2..]\" '' " HELP_WORD "\n"
                    "end\n"
                    "complete -c rawio -n '__rawio_in " HELP_WORD "' -f\n");
    FOR_EACH_NAMED_COMMAND (command)
        write_fish_name(command->name, command->summary, out);
    write_fish_name(HELP_WORD, HELP_SUMMARY, out);
    FOR_EACH_OPTION (known)
        write_fish_option(known, out);
}

bool completion_write(const char *shell, struct buffer *out, struct error *error)
{
    if (text_equal(shell, "bash"))
        write_bash(out);
    else if (text_equal(shell, "zsh"))
        write_zsh(out);
    else if (text_equal(shell, "fish"))
        write_fish(out);
    else
        return FAIL(error, ERROR_USAGE, "--completion: '%s' is not bash, zsh or fish", shell);
    return true;
}
