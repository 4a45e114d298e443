/* The functions that the layout names. */
#pragma once

#include "layout.h"

typedef void writer(struct text *text, const struct subject *subject);
typedef long follower(const struct subject *subject, struct inode **target);

writer write_self, write_thread_self;
follower follow_program, follow_folder, follow_root, follow_descriptor;
