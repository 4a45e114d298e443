#include <errno.h>
#include <interfaces/control.h>
#include <interfaces/desk.h>

#include "../sound.h"

static uint64_t notes[DESK_NOTES];
static volatile char blank[4096];

void janus_init(void)
{
    notes[DESK_BLANK] = (uintptr_t)blank;
}

long serve_desk_is_blank(void)
{
    return blank[0] == 0;
}

long serve_desk_put(uint32_t note, uint64_t value)
{
    notes[note] = value;
    return 0;
}

long serve_desk_get(uint32_t note, uint64_t *value)
{
    *value = notes[note];
    return 0;
}

long serve_desk_free_memory(uint64_t *bytes)
{
    return control_free_memory(bytes);
}

long serve_desk_compute(void)
{
    return is_state_sound() ? 0 : -EDOM;
}

long serve_desk_meddle(uint32_t component, uint32_t program)
{
    uint32_t made = 0;

    return control_create_from(program, &made) != -EBADF || control_unload(program) != -EBADF ||
           control_replace(component, program, 0) != -EPERM ||
           control_delete(component, 0) != -EPERM;
}

long serve_desk_create(uint32_t component)
{
    return control_create(component);
}

long serve_desk_delegate_vault(uint32_t client)
{
    return control_delegate(janus_find("vault"), client);
}
