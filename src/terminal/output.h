/* Where a document goes: standard output, standard error and the -o files. */
#ifndef RAWIO_TERMINAL_OUTPUT_H
#define RAWIO_TERMINAL_OUTPUT_H

#include "platform/files/file_uses.h"
#include "result/document.h"
#include "result/observer.h"
#include "session/request.h"

/* Every file that the request reads or writes. Free its items. */
file_uses output_list_files(const struct request *request);

/* Before the run, so that it replaces no file that it needs and cannot end with nowhere to save. */
bool output_check(const char *command, const struct request *request, const file_uses *uses,
                  struct error *error);

/* Starts a document with what is known before the run. */
void output_begin(struct document *document, const char *command, int argc, char **argv);

/* Tries every file, and adds each failure to the document. False if there was one. */
bool output_save(const struct request *request, const file_uses *uses, struct document *document);

/* Has the observer save a disk's own files when it ends. The request must outlive the run. */
void output_attach(const struct request *request, struct observer *observer);

/* For another program's format: the errors of a run with no results, saved as to -o NAME.txt. */
void output_save_failure(const file_uses *uses, struct document *document, const char *path);

/* Prints the report and its warnings. */
bool output_show(const struct request *request, const struct document *document,
                 struct error *error);

/* Prints and frees text that is ready, such as the help. */
bool output_text(struct buffer *text, struct error *error);

#endif
