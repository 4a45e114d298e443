#include "tests.h"

int main(void)
{
    test_tcp("127.0.0.1");
    test_udp("127.0.0.1");
    test_tcp("::1");
    test_udp("::1");
    test_ports();
    puts("all passed");
}
