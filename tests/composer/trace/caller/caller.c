#include <assert.h>
#include <interfaces/l4ipc.h>

enum {
    ROUND_TRIPS = 200,
};

int main(void)
{
    uint32_t server = janus_find("server");

    for (int i = 0; i < ROUND_TRIPS; i++) {
        uint64_t answer = 0;

        assert(l4ipc_call(server, 0, 0, &answer, &answer) >= 0);
    }
    return 0;
}
