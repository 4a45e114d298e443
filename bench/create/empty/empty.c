#include <janus.h>

void janus_init(void)
{
}
