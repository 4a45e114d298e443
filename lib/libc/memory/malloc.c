/*
 * musl's malloc, with one difference. It would keep its bookkeeping in PROT_NONE reservations,
 * whose pages can only come fresh from the pool; so a program that had once used up the pool
 * could not allocate again, however much it freed. Here the bookkeeping is ordinary memory.
 */
#include <sys/mman.h>

#undef PROT_NONE
#define PROT_NONE (PROT_READ | PROT_WRITE)

/* Found from musl's src/internal. */
#include <../malloc/mallocng/malloc.c> // NOLINT(bugprone-suspicious-include)
