#include "../sockets.h"

enum {
    CONNECTIONS = 16,
    PIECE = 4096,
    OWN_PIECES = 40,
};

static struct connection {
    int sender, receiver;
    uint64_t sent;
} connections[CONNECTIONS];

static uint64_t fill(struct connection *connection)
{
    uint8_t bytes[PIECE];

    for (long count = 0; count >= 0;) {
        connection->sent += count;
        for (int i = 0; i < PIECE; i++)
            bytes[i] = byte_at(connection->sent + i);
        count = send(connection->sender, bytes, PIECE, MSG_DONTWAIT);
    }
    CHECK(errno == EAGAIN);
    return connection->sent;
}

int main(void)
{
    const int listener = bound_at("127.0.0.1", SOCK_STREAM, 0);
    static void *volatile own[OWN_PIECES];
    uint64_t buffered = 0;

    CHECK(listen(listener, CONNECTIONS) == 0);
    for (struct connection *each = connections; each < connections + CONNECTIONS; each++) {
        each->sender = open_for("127.0.0.1", SOCK_STREAM);
        CHECK(connect_to(each->sender, "127.0.0.1", port_of(listener)) == 0);
        CHECK((each->receiver = accept(listener, NULL, NULL)) >= 0);
    }
    for (int i = 0; i < CONNECTIONS; i++)
        buffered += fill(&connections[i]);
    CHECK(buffered > 1 << 20);
    for (int i = 0; i < OWN_PIECES; i++)
        CHECK((own[i] = malloc(PIECE)));
    for (int i = CONNECTIONS - 1; i >= 0; i--) {
        CHECK(close(connections[i].sender) == 0);
        CHECK(receive_stream(connections[i].receiver) == connections[i].sent);
    }
    puts("all passed");
}
