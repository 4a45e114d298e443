/* Compares the port's checksum with the definition, on seeded bytes at every length and offset. */
#include <arch/cc.h>
#include <stdio.h>
#include <stdlib.h>

static uint16_t by_definition(const unsigned char *bytes, int length)
{
    uint32_t sum = 0;

    for (int i = 0; i < length; i++)
        sum += (uint32_t)bytes[i] << (i % 2 * 8);
    while (sum > UINT16_MAX)
        sum = (sum & UINT16_MAX) + (sum >> 16);
    return (uint16_t)sum;
}

int main(void)
{
    unsigned seed = 1;
    unsigned agreed = 0;

    for (int length = 1; length <= 1500; length++) {
        for (int offset = 0; offset < 8; offset++) {
            /* Sized exactly, for the sanitizer. Half the cases are mostly ones, for the carries. */
            unsigned char *bytes = malloc((size_t)offset + (size_t)length);

            if (!bytes)
                return EXIT_FAILURE;
            for (int i = 0; i < length; i++)
                bytes[offset + i] = offset % 2 && rand_r(&seed) % 64 ? 0xff : rand_r(&seed);
            agreed +=
                lwip_port_checksum(bytes + offset, length) == by_definition(bytes + offset, length);
            free(bytes);
        }
    }
    printf("%u agree\n", agreed);
    return 0;
}
