/* What the kernel and the composer gave the constructor to start from. */
#pragma once

#include "constructor/state/component.h"

extern const struct boot_info *boot;
extern const struct plan *plan;

/*
 * Finds both, and gives each component its plan, template, program, name, base and ids. No table
 * can be used before this.
 */
void image_open(void);

static inline const void *image_at(uint32_t offset)
{
    return (const char *)boot->payload + offset;
}

static inline bool image_text_equals(uint32_t offset, const char *text)
{
    const char *own = image_at(offset);

    for (; *own && *own == *text; own++)
        text++;
    return *own == *text;
}

static inline const struct plan_link *image_links(const struct component *client)
{
    return image_at(client->template->links);
}

static inline const struct plan_server *image_servers(const struct component *client)
{
    return image_at(client->template->servers);
}

/* For boot, since it walks all components. NULL if none has the flag. */
const struct component *image_first_with(enum plan_flag flag);

/* NULL unless the client's template lets it call that component. */
const struct plan_server *image_find_server(const struct component *client, uint32_t id);

static inline const struct bound_import *program_imports(const struct bound_program *program)
{
    return (const void *)((const char *)program + program->imports);
}

static inline uint32_t program_slot(const struct bound_program *program, uint32_t link)
{
    return ((const uint32_t *)((const char *)program + program->slots))[link];
}

static inline uint32_t program_export(const struct bound_program *program, uint32_t function)
{
    return ((const uint32_t *)((const char *)program + program->exports))[function];
}

/* The server that the client's program calls through that slot, or NULL. */
static inline struct component *image_server_in(const struct component *client, uint32_t slot)
{
    const uint32_t import = slot - SLOT_FIRST_IMPORT;

    if (import >= client->program->import_count)
        return NULL;
    return &components[image_links(client)[program_imports(client->program)[import].link].server];
}

static inline bool uses_gates(void)
{
    return boot->machine & MACHINE_USES_GATES;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared here. */
#define FOR_EACH_COMPONENT(each, first_id)                                                         \
    for (struct component *each = &components[first_id];                                           \
         each <= &components[plan->component_count]; each++)
#define FOR_EACH_SERVER(each, client)                                                              \
    for (const struct plan_server *each = image_servers(client);                                   \
         each < image_servers(client) + (client)->template->server_count; each++)
/* NOLINTEND(bugprone-macro-parentheses) */
