#define _GNU_SOURCE
#include "steps.h"

#include <interfaces/system.h>
#include <string.h>
#include <sys/mman.h>

#include "lib/programs/elf_reader.h"

/* The tests define these. */
__attribute__((weak)) extern const char plugin_file[], plugin_file_end[];

char *file;
size_t file_bytes;
struct janus_refusal refusal;

void map_file(void)
{
    file_bytes = plugin_file_end - plugin_file;
    file = mmap(NULL, file_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

uint64_t note(uint32_t which)
{
    uint64_t value = 0;

    desk_get(which, &value);
    return value;
}

uint64_t machine_level(void)
{
    uint64_t bytes = 0;

    desk_free_memory(&bytes);
    return bytes;
}

char *in_file(const char *text)
{
    return memmem(file, file_bytes, text, strlen(text));
}

void fresh_file(int version)
{
    memcpy(file, plugin_file, file_bytes);
    in_file("PLUGIN-VERSION-")[strlen("PLUGIN-VERSION-")] = (char)('0' + version);
}

long try_load(const char *template)
{
    return janus_load_program(template, file, file_bytes, &refusal);
}

uint32_t load(const char *template, int version)
{
    fresh_file(version);
    long program = try_load(template);
    EXPECT(program >= 0, true);
    return program;
}

uint32_t create(uint32_t program, uint32_t deed)
{
    uint32_t component = 0;

    desk_put(DESK_MAIN, deed);
    EXPECT(control_create_from(program, &component), 0);
    EXPECT(control_await_ready(component, JANUS_FOREVER), 0);
    return component;
}

void discard(uint32_t component)
{
    EXPECT(control_delete(component, JANUS_FOREVER), 0);
}

uint8_t end_of(uint32_t component)
{
    uint8_t status = 0;

    EXPECT(control_await_gone(component, JANUS_FOREVER, &status), 0);
    discard(component);
    return status;
}

long load_described(const struct description *description, const void *words)
{
    return system_load_program((uintptr_t)description, (uintptr_t)words);
}

struct description describe(const char *template)
{
    struct description description;

    fresh_file(1);
    EXPECT(janus_describe_elf(file, file_bytes, &description, refusal.text), 0);
    memcpy(description.template, template, strlen(template));
    return description;
}

long act_on_region(uint32_t deed, uint32_t region)
{
    desk_put(DESK_TARGET, region);
    const long answer = plugin_act(deed);

    EXPECT(control_await_ready(janus_find("single"), JANUS_FOREVER), 0);
    return answer;
}
