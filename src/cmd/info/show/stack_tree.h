/* The stack under a target, as a tree. Each adds nothing for NULL. */
#ifndef RAWIO_CMD_INFO_SHOW_STACK_TREE_H
#define RAWIO_CMD_INFO_SHOW_STACK_TREE_H

#include "report/report.h"
#include "result/stack.h"

void text_stack_tree(const struct layer *stack, const struct report_style *style,
                     struct buffer *out);
void html_stack_tree(const struct layer *stack, struct buffer *out);

#endif
