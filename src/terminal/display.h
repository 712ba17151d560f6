/* Standard error: progress, notes, errors and questions. */
#ifndef RAWIO_TERMINAL_DISPLAY_H
#define RAWIO_TERMINAL_DISPLAY_H

#include "base/text.h"
#include "result/observer.h"

const struct observer *display_open(bool quiet);

/* Takes the progress lines away, before anything else is printed. */
void display_clear(void);

/* Prints "rawio: " and the text, which may be anybody's. */
void display_message(const char *text);

/* Writes all of the buffer. False with errno set. */
bool display_write(int fd, const struct buffer *buffer);

bool display_is_terminal(int fd);
bool display_has_colour(int fd);

#endif
