#include "lib/linux/memory/pages.c" /* NOLINT(bugprone-suspicious-include) */
