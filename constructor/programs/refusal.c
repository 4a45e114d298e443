#include "constructor/programs/refusal.h"

#include "constructor/state/text.h"

long refuse(struct refusal *refusal, long status, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    refusal->text[text_add(refusal->text, 0, REFUSAL_BYTES - 1, format, arguments)] = 0;
    va_end(arguments);
    return status;
}
