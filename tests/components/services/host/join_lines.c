/* Takes console pieces as lines "WRITER ENDS_LINE LOST HEX", and prints syslog's messages in hex.
 */
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "components/syslog/lines.h"
#include "components/syslog/outbox.h"

void outbox_add(const struct message *message)
{
    char text[MESSAGE_BYTES];
    const size_t length = message_write(text, message);

    for (size_t i = 0; i < length; i++)
        printf("%02x", (unsigned char)text[i]);
    putchar('\n');
}

int main(int count, char **arguments)
{
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    lines_open(arguments[count - 1]);
    for (char line[1024]; fgets(line, sizeof line, stdin);) {
        struct console_piece piece = {0};
        char *rest;

        piece.writer = strtol(line, &rest, 10);
        piece.ends_line = strtol(rest, &rest, 10);
        piece.lines_lost = strtol(rest, &rest, 10);
        piece.is_from_janus = !piece.writer;
        (void)snprintf(piece.name, sizeof piece.name, "%032u", piece.writer);
        for (rest++; *rest != '\n'; rest += 2)
            piece.text[piece.length++] = (char)strtol((char[]){rest[0], rest[1], 0}, NULL, 16);
        lines_add(&piece);
    }
    lines_expire(UINT64_MAX);
}
