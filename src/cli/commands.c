#include "cli/commands.h"

#include "compat/fio/output/fio_wording.h"
#include "import/reader.h"

/* In the order of the help, which begins with the plain run. */
#define COMMANDS(ROW)     \
    ROW(run_command)      \
    ROW(compare_command)  \
    ROW(sweep_command)    \
    ROW(accept_command)   \
    ROW(verify_command)   \
    ROW(powercut_command) \
    ROW(fs_command)       \
    ROW(bonnie_command)   \
    ROW(bonniepp_command) \
    ROW(fio_command)      \
    ROW(report_command)   \
    ROW(info_command)

#define DECLARE(name) extern const struct command name;
#define POINT_TO(name) &(name),

COMMANDS(DECLARE)

const struct command *const commands[] = {COMMANDS(POINT_TO) NULL};

void commands_register(void)
{
    FOR_EACH_COMMAND (command) {
        for (size_t i = 0; i < COUNT_OF(command->views) && command->views[i]; i++)
            view_register(command->views[i]);
        if (command->reader)
            reader_register(command->reader);
    }
}

void commands_choose_terms(const struct document *document)
{
    if (text_equal(document->terms, fio_command.name))
        terms_choose(fio_terms);
}
