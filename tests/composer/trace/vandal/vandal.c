/* Writes whatever it likes in its own buffer, and then reaches for a neighbour's. */
#include <interfaces/back.h>
#include <stdio.h>

#include "lib/trace/records.h"
#include "tests/composer/trace/spin.h"

enum {
    THREADS = 100,
    VALUES = 8,
    HONEST_CALLS = 5,
    LOST_CALLS = 3,
};

static void forge(struct trace_header *header, uint8_t kind, uint16_t thread, int32_t value)
{
    struct trace_record *records = (struct trace_record *)(header + 1);

    records[header->count++] =
        (struct trace_record){__builtin_ia32_rdtsc(), value, thread, 0, kind};
}

int main(void)
{
    struct trace_header *header = (struct trace_header *)(janus_self.base + TRACE_AREA);

    for (int i = 0; i < HONEST_CALLS; i++)
        back_nothing();
    for (int kind = 0; kind <= TRACE_COMPONENT_STOP + 1; kind++) {
        for (int thread = 0; thread < THREADS; thread++) {
            for (int value = 0; value < VALUES; value++)
                forge(header, kind, thread, value);
        }
    }

    /* It says that this time is the server's. */
    forge(header, TRACE_CALL, janus_thread(), (int32_t)janus_import_back_nothing.slot);
    spin_for(10000000);
    forge(header, TRACE_RETURN, janus_thread(), 0);

    header->count = header->capacity;
    for (int i = 0; i < LOST_CALLS; i++)
        back_nothing();

    /* The component before it, in the same address space. */
    ((volatile struct trace_header *)((char *)header - key_base(1)))->count = 0;
    puts("wrote to a neighbour's buffer");
    return 0;
}
