#include "lib/containers/heap_code.h"
