#pragma once

#include "lib/posix/files/archive.h"

/* The content of the first file in the folder that is mounted first. */
static inline const char *first_file(void)
{
    const struct archive *archive = archive_at(janus_mounts(), janus_mounts()->mounts[0].archive);
    const struct archive_entry *entry = archive_at(archive, archive->nodes[ARCHIVE_ROOT].content);

    return archive_at(archive, archive->nodes[entry->node].content);
}
