#include "lib/freestanding/bytes.h"
