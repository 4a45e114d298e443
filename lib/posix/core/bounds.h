#pragma once

enum {
    POSIX_MAX_DESCRIPTORS = 1 << 20,
};
