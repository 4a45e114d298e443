#include "constructor/platform/sleep_types.h"

enum opcode {
    ZERO = 0x00,
    ONE = 0x01,
    NAME = 0x08,
    BYTE = 0x0a,
    WORD = 0x0b,
    DOUBLE_WORD = 0x0c,
    PACKAGE = 0x12,
    ROOT = '\\',
};

struct reader {
    const uint8_t *at;
    const uint8_t *end;
};

/* -1 past the end. */
static int take(struct reader *reader)
{
    return reader->at < reader->end ? *reader->at++ : -1;
}

/* -1 unless a constant comes next. */
static long take_number(struct reader *reader)
{
    int opcode = take(reader);
    long number = 0;

    if (opcode == ZERO || opcode == ONE)
        return opcode;
    if (opcode < BYTE || opcode > DOUBLE_WORD || reader->end - reader->at < 1 << (opcode - BYTE))
        return -1;
    for (int i = 0; i < 1 << (opcode - BYTE); i++)
        number |= (long)*reader->at++ << 8 * i;
    return number;
}

static bool read_definition(struct reader reader, uint8_t types[2])
{
    const uint8_t expected[] = {'_', 'S', '5', '_', PACKAGE};

    if (take(&reader) != NAME)
        return false;
    reader.at += reader.at < reader.end && *reader.at == ROOT;
    for (unsigned i = 0; i < sizeof expected; i++) {
        if (take(&reader) != expected[i])
            return false;
    }
    /* The top bits of a length's first byte count its other bytes. */
    for (int more = take(&reader) / 64; more > 0; more--)
        take(&reader);
    int count = take(&reader);
    long first = take_number(&reader);
    /* A single number holds both, in its two low bytes. */
    long second = count == 1 ? first / 256 : take_number(&reader);

    types[0] = first & 7;
    types[1] = second & 7;
    return count > 0 && first >= 0 && second >= 0;
}

bool sleep_types_find(const struct acpi_table *table, uint8_t types[2])
{
    const uint8_t *end = (const uint8_t *)table + table->bytes;

    for (const uint8_t *at = table->body; at < end; at++) {
        if (read_definition((struct reader){at, end}, types))
            return true;
    }
    return false;
}
