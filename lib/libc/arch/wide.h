/* Precedes musl's conversions in their ordinary build, so that conversions.c can wrap them. */
#include <features.h>

#undef weak_alias
#define weak_alias(old, new)

#define vfprintf __wide_vfprintf
#define vfscanf __wide_vfscanf
#define strtod __wide_strtod
#define strtof __wide_strtof
