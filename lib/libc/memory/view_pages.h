/* Keeps the pages behind a view in step with its file. */
#pragma once

#include "views.h"

/* For a part of it. A page for which memory is short is left out (-ENOMEM). */
long janus_view_show(struct view *view, struct span part);

/* From that address to its end. */
void janus_view_hide(struct view *view, uintptr_t from);
