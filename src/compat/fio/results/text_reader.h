/* fio's default text, of 3.x. */
#ifndef RAWIO_COMPAT_FIO_RESULTS_TEXT_READER_H
#define RAWIO_COMPAT_FIO_RESULTS_TEXT_READER_H

#include "import/paste.h"

/* Reads from the lines, and blanks out what it has taken. */
void read_fio_text(struct paste *paste);

/* If the text is in a format of fio's that is not read, what to tell its owner; else NULL. */
const char *fio_unread_format(const char *text);

#endif
