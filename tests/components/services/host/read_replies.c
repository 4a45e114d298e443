/* For each line "HEX NONCE ROUND_TRIP", prints what SNTP makes of that reply. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "components/sntp/packet.h"

int main(void)
{
    for (char line[1024]; fgets(line, sizeof line, stdin);) {
        const size_t bytes = strcspn(line, " ") / 2;
        uint8_t *packet = malloc(bytes + !bytes);
        char *rest;

        for (size_t i = 0; i < bytes; i++)
            packet[i] = strtol((char[]){line[2 * i], line[2 * i + 1], 0}, NULL, 16);
        const uint64_t nonce = strtoull(line + 2 * bytes, &rest, 10);
        const struct reply reply = packet_read_reply(packet, bytes, nonce, strtoll(rest, NULL, 10));

        printf("%d %" PRId64 " %" PRId64 "\n", reply.verdict, reply.date, reply.uncertainty);
        free(packet);
    }
}
