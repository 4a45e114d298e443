#include <interfaces/back.h>
#include <interfaces/front.h>

long serve_front_relay(void)
{
    long status = back_nothing();

    return status < 0 ? status : back_nothing();
}
