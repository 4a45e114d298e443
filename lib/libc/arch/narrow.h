/* Precedes musl's printf in its narrow build. See conversions.c. */
#define vfprintf __narrow_vfprintf
#define frexpl __narrow_frexpl
