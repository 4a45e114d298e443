#include <interfaces/lender.h>
#include <stdio.h>
#include <string.h>

#include "tests/system/floats/third.h"

long serve_lender_print(void)
{
    char text[32];

    (void)snprintf(text, sizeof text, THIRD_FORMAT, third);
    return strcmp(text, THIRD_TEXT) != 0;
}
