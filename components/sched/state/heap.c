#include "lib/containers/heap.c"
