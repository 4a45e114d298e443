#include "kernel/abi/string.h"
