#include <errno.h>
#include <interfaces/system.h>
#include <janus/programs.h>
#include <stdlib.h>
#include <string.h>

#include "elf_reader.h"

_Static_assert(sizeof(struct janus_refusal) == REFUSAL_BYTES, "the constructor fills it");

long janus_load_program(const char *template_name, const void *file, size_t bytes,
                        struct janus_refusal *refusal)
{
    struct description description;
    long status = janus_describe_elf(file, bytes, &description, refusal->text);

    if (status < 0)
        return status;
    /* A longer name stays without its zero, and matches no template. */
    memcpy(description.template, template_name, strnlen(template_name, TEMPLATE_NAME_BYTES));
    status = system_load_program((uintptr_t)&description, (uintptr_t)refusal->text);
    free((void *)description.functions);
    return status;
}
