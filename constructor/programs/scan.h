/* The search for bytes that could change protection rights, as tools/binscan makes it in a build.
 */
#pragma once

#include "constructor/programs/refusal.h"

/* Of whole pages that nobody can change any more. 0 or -EACCES. Pauses. */
long scan_text(const uint8_t *text, uint32_t pages, struct refusal *refusal);
