/* Plays each case in turn, and says which have passed. Its last case is its own fault. */
#define _GNU_SOURCE
#include <errno.h>
#include <interfaces/desk.h>
#include <interfaces/plugin.h>
#include <interfaces/system.h>
#include <janus/description.h>
#include <janus/programs.h>
#include <janus/self.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "../sound.h"
#include "lib/programs/elf_reader.h"
#include "storm.h"

#define EXPECT(value, wanted) expect((long)(value), (long)(wanted), #value, __LINE__)

enum {
    PLUGINS = 3,
    CROWD = 100,
    FAULTED = 70,
    MILLISECOND = 1000000,
};

/* The tests define these. */
__attribute__((weak)) extern const char plugin_file[], plugin_file_end[];

static char *file;
static size_t file_bytes;
static struct janus_refusal refusal;

static void expect(long value, long wanted, const char *what, int line)
{
    if (value == wanted)
        return;
    printf("line %d: %s is %ld, not %ld (%s)\n", line, what, value, wanted, refusal.text);
    exit(1);
}

static uint64_t note(uint32_t which)
{
    uint64_t value = 0;

    desk_get(which, &value);
    return value;
}

static uint64_t machine_level(void)
{
    uint64_t bytes = 0;

    desk_free_memory(&bytes);
    return bytes;
}

static uint64_t own_level(void)
{
    uint64_t total = 0;
    uint64_t left = 0;

    janus_trim(); /* what malloc keeps for later */
    system_memory(&total, &left);
    return left;
}

static char *in_file(const char *text)
{
    return memmem(file, file_bytes, text, strlen(text));
}

static void fresh_file(int version)
{
    memcpy(file, plugin_file, file_bytes);
    in_file("PLUGIN-VERSION-")[strlen("PLUGIN-VERSION-")] = (char)('0' + version);
}

static long try_load(const char *template)
{
    return janus_load_program(template, file, file_bytes, &refusal);
}

static uint32_t load(const char *template, int version)
{
    fresh_file(version);
    long program = try_load(template);
    EXPECT(program >= 0, true);
    return program;
}

static uint32_t create(uint32_t program, uint32_t deed)
{
    uint32_t component = 0;

    desk_put(DESK_MAIN, deed);
    EXPECT(control_create_from(program, &component), 0);
    EXPECT(control_await_ready(component, JANUS_FOREVER), 0);
    return component;
}

static void discard(uint32_t component)
{
    EXPECT(control_delete(component, JANUS_FOREVER), 0);
}

static uint8_t end_of(uint32_t component)
{
    uint8_t status = 0;

    EXPECT(control_await_gone(component, JANUS_FOREVER, &status), 0);
    discard(component);
    return status;
}

static void a_template_bounds_how_many_there_are(void)
{
    const uint32_t program = load("plugin", 1);
    uint32_t made[PLUGINS + 1] = {0};

    for (int i = 0; i < PLUGINS; i++) {
        char name[16];

        (void)snprintf(name, sizeof name, "plugin-%d", i);
        EXPECT(made[i] = create(program, DESK_REST), janus_find(name));
    }
    EXPECT(control_create_from(program, &made[PLUGINS]), -EAGAIN);
    discard(made[1]);
    EXPECT(control_delete(made[1], 0), -ESRCH);
    EXPECT(control_replace(made[1], program, 0), -ESRCH);
    EXPECT(control_create(made[1]), -ESRCH);
    EXPECT(desk_create(made[1]), -ESRCH);
    EXPECT(create(program, DESK_REST), made[1]);
    EXPECT(control_unload(program), 0);
    EXPECT(control_unload(program), -EBADF);
    EXPECT(control_create_from(program, &made[PLUGINS]), -EBADF);
    for (int i = PLUGINS; i--;)
        discard(made[i]);
}

static void a_template_bounds_what_each_uses(void)
{
    const uint32_t program = load("plugin", 1);

    EXPECT(end_of(create(program, DESK_USE_ALL)), 0);
    EXPECT(end_of(create(program, DESK_EXIT)), 7);
    EXPECT(end_of(create(program, DESK_FAULT)), FAULTED);

    /* Its static data comes out of the template's memory, and a failed start is not the system's.
     */
    const uint64_t before = machine_level();
    uint32_t made = create(program, DESK_REST);
    EXPECT(before - machine_level(), 1 << 20);
    discard(made);
    desk_put(DESK_INIT, DESK_EXIT);
    EXPECT(control_create_from(program, &made), 0);
    EXPECT(control_await_ready(made, JANUS_FOREVER), -ECHILD);
    EXPECT(end_of(made), 7);
    EXPECT(control_unload(program), 0);
}

static void only_the_creator_has_a_say(void)
{
    const uint32_t program = load("plugin", 1);
    const uint32_t first = create(program, DESK_REST);
    uint32_t made = 0;

    desk_put(DESK_TARGET, first);
    desk_put(DESK_PROGRAM, program);
    EXPECT(end_of(create(program, DESK_MEDDLE)), 0);
    EXPECT(desk_meddle(first, program), 0);
    EXPECT(control_destroy(janus_find("desk")), -EPERM);
    EXPECT(control_delete(janus_find("desk"), 0), -EPERM);
    EXPECT(control_replace(janus_find("desk"), program, 0), -EPERM);
    EXPECT(control_delete(janus_find("foreign"), 0), -EPERM);
    EXPECT(control_delete(0, 0), -ESRCH);
    EXPECT(control_delete(UINT32_MAX, 0), -ESRCH);
    EXPECT(control_destroy(UINT32_MAX), -EPERM);
    EXPECT(control_create_from(UINT32_MAX, &made), -EBADF);
    EXPECT(try_load("foreign"), -EPERM);
    EXPECT(try_load("plugin-0"), -EPERM);
    EXPECT(try_load("a-name-that-is-longer-than-any-templates-can-be"), -EPERM);
    discard(first);
    EXPECT(control_unload(program), 0);
}

static void the_copy_outlasts_its_file_and_its_handle(void)
{
    const uint32_t program = load("single", 4);

    memset(file, 0xcc, file_bytes);
    const uint32_t single = create(program, DESK_REST);
    EXPECT(control_unload(program), 0);
    EXPECT(plugin_act(DESK_FAULT), JANUS_SERVER_DIED);
    EXPECT(control_await_ready(single, JANUS_FOREVER), 0);
    EXPECT(plugin_version(), 4);
    discard(single);
    EXPECT(plugin_version(), JANUS_SERVER_DIED);
}

static void a_replacement_is_kept_only_if_it_gets_ready(void)
{
    const uint32_t first = load("single", 1);
    const uint32_t single = create(first, DESK_REST);
    const uint32_t other = load("plugin", 9);
    uint32_t next = load("single", 2);

    EXPECT(control_unload(first), 0);
    EXPECT(control_replace(single, other, JANUS_FOREVER), -EINVAL);
    EXPECT(control_replace(single, first, JANUS_FOREVER), -EBADF);
    EXPECT(plugin_version(), 1);
    EXPECT(control_replace(single, next, JANUS_FOREVER), 0);
    EXPECT(plugin_version(), 2);
    EXPECT(control_unload(next), 0);
    EXPECT(plugin_act(DESK_FAULT), JANUS_SERVER_DIED);
    EXPECT(control_await_ready(single, JANUS_FOREVER), 0);
    EXPECT(plugin_version(), 2);

    next = load("single", 3);
    for (uint32_t deed = DESK_FAULT; deed <= DESK_HANG; deed++) {
        const uint64_t deadline =
            deed == DESK_HANG ? janus_now() + 50 * MILLISECOND : JANUS_FOREVER;

        desk_put(DESK_INIT, deed);
        EXPECT(control_replace(single, next, deadline), deed == DESK_HANG ? -ETIMEDOUT : -ECHILD);
        desk_put(DESK_INIT, DESK_REST);
        EXPECT(control_await_ready(single, JANUS_FOREVER), 0);
        EXPECT(plugin_version(), 2);
    }

    /* One that has ended stays so after a failure, and runs after a success. */
    uint8_t status = 0;
    EXPECT(plugin_act(DESK_EXIT), JANUS_SERVER_DIED);
    EXPECT(control_await_gone(single, JANUS_FOREVER, &status), 0);
    desk_put(DESK_INIT, DESK_FAULT);
    EXPECT(control_replace(single, next, JANUS_FOREVER), -ECHILD);
    EXPECT(control_await_gone(single, JANUS_FOREVER, &status), 0);
    EXPECT(control_create(single), 0);
    EXPECT(control_await_ready(single, JANUS_FOREVER), 0);
    EXPECT(plugin_version(), 2);
    EXPECT(control_destroy(single), 0);
    EXPECT(control_replace(single, next, JANUS_FOREVER), 0);
    EXPECT(plugin_version(), 3);
    discard(single);
    EXPECT(control_unload(next), 0);
    EXPECT(control_unload(other), 0);
}

static void rights_outlast_a_replacement_but_not_a_deletion(void)
{
    const uint32_t program = load("single", 1);
    const uint32_t plugin = load("plugin", 1);
    uint32_t single = create(program, DESK_REST);

    EXPECT(plugin_act(DESK_GIVE_UP_VAULT), 1);
    EXPECT(control_replace(single, program, JANUS_FOREVER), 0);
    EXPECT(plugin_act(DESK_OPEN_VAULT), JANUS_REVOKED);
    discard(single);
    single = create(program, DESK_REST);
    EXPECT(plugin_act(DESK_OPEN_VAULT), 0);

    uint32_t taker = create(plugin, DESK_REST);
    EXPECT(desk_delegate_vault(taker), 1);
    discard(taker);
    EXPECT(end_of(create(plugin, DESK_OPEN_VAULT)), 1);

    desk_put(DESK_TARGET, taker = create(plugin, DESK_REST));
    EXPECT(plugin_act(DESK_PASS_VAULT_ON), 1);
    discard(single);
    desk_put(DESK_MAIN, DESK_OPEN_VAULT);
    EXPECT(control_replace(taker, plugin, JANUS_FOREVER), 0);
    EXPECT(end_of(taker), 1);
    EXPECT(control_unload(program), 0);
    EXPECT(control_unload(plugin), 0);
}

static void a_revocation_by_a_server_ends_with_its_deletion(void)
{
    const uint32_t program = load("single", 1);
    uint32_t single = create(program, DESK_REST);

    EXPECT(plugin_act(DESK_SHUT_MAKER_OUT), 2);
    EXPECT(plugin_version(), JANUS_REVOKED);
    discard(single);
    EXPECT(plugin_version(), JANUS_SERVER_DIED);
    single = create(program, DESK_REST);
    EXPECT(plugin_version(), 1);
    discard(single);
    EXPECT(control_unload(program), 0);
}

static long act_on_region(uint32_t deed, uint32_t region)
{
    desk_put(DESK_TARGET, region);
    const long answer = plugin_act(deed);

    EXPECT(control_await_ready(janus_find("single"), JANUS_FOREVER), 0);
    return answer;
}

static void regions_outlast_a_replacement_but_not_a_deletion(void)
{
    const uint32_t program = load("single", 1);
    uint32_t single = create(program, DESK_REST);
    struct janus_region kept;
    struct janus_region freed;

    EXPECT(plugin_share(1, &kept) || plugin_share(1, &freed), 0);
    const uint32_t freed_id = freed.id;
    *(char *)kept.base = 'k';
    *(char *)freed.base = 'f';
    EXPECT(janus_region_free(&freed), 0);
    EXPECT(control_replace(single, program, JANUS_FOREVER), 0);
    EXPECT(act_on_region(DESK_ASK_FOR_REGION, kept.id), true);
    EXPECT(act_on_region(DESK_PEEK_AT_REGION, kept.id), 'k');

    discard(single);
    single = create(program, DESK_REST);
    EXPECT(act_on_region(DESK_PEEK_AT_REGION, freed_id), JANUS_SERVER_DIED);
    EXPECT(act_on_region(DESK_PEEK_AT_REGION, kept.id), JANUS_SERVER_DIED);
    EXPECT(act_on_region(DESK_ASK_FOR_REGION, kept.id), false);
    EXPECT(*(char *)kept.base, 'k');
    EXPECT(janus_region_free(&kept) || plugin_share(1, &kept), 0);
    EXPECT(act_on_region(DESK_ASK_FOR_REGION, kept.id), true);
    EXPECT(janus_region_free(&kept), 0);
    discard(single);
    EXPECT(control_unload(program), 0);
}

static long load_described(const struct description *description, const void *words)
{
    return system_load_program((uintptr_t)description, (uintptr_t)words);
}

static struct description describe(const char *template)
{
    struct description description;

    fresh_file(1);
    EXPECT(janus_describe_elf(file, file_bytes, &description, refusal.text), 0);
    memcpy(description.template, template, strlen(template));
    return description;
}

static void false_features_harm_nobody_else(void)
{
    struct description description = describe("single");

    EXPECT(description.shape.features & USES_LEGACY_STATE, USES_LEGACY_STATE);
    description.shape.features = 0;
    description.has_main = true; /* nor does its status become the system's */
    const long program = load_described(&description, refusal.text);
    const uint32_t single = create(program, DESK_HANG);
    EXPECT(plugin_act(DESK_LIE), 0);
    EXPECT(is_state_sound(), true);
    EXPECT(desk_compute(), 0);
    EXPECT(plugin_act(DESK_EXIT), JANUS_SERVER_DIED);
    discard(single);
    EXPECT(control_unload(program), 0);
    free((void *)description.functions);
}

static void refused(long status, long wanted)
{
    EXPECT(status, wanted);
    printf("refused: %s\n", refusal.text);
}

static void a_refusal_names_its_cause(void)
{
    struct description description = describe("plugin");
    const struct description sound = description;
    const uint64_t desks = note(DESK_BLANK);

    refused(janus_load_program("plugin", file, file_bytes / 2, &refusal), -ENOEXEC);
    description.shape.bss_pages = 256;
    refused(load_described(&description, refusal.text), -EFBIG);
    description = sound;
    description.parts[PART_RODATA].address = desks;
    description.parts[PART_RODATA].bytes = 8;
    refused(load_described(&description, refusal.text), -EFAULT);
    description.parts[PART_RODATA].address = (uintptr_t)file + (64ULL << 30);
    refused(load_described(&description, refusal.text), -EFAULT);
    refused(load_described((void *)desks, refusal.text), -EFAULT);
    description = sound;
    description.shape.rodata_pages = 4096;
    description.parts[PART_DATA].offset += (4096 - sound.shape.rodata_pages) * PAGE_BYTES;
    description.shape.self += (4096 - sound.shape.rodata_pages) * PAGE_BYTES;
    refused(load_described(&description, refusal.text), -ENOMEM);

    /* The words go only where the caller itself could write them. */
    const char first_code = *(const volatile char *)describe;
    EXPECT(load_described(NULL, (void *)describe), -EFAULT);
    EXPECT(*(const volatile char *)describe, first_code);
    EXPECT(load_described(NULL, (void *)note(DESK_BLANK)), -EFAULT);
    EXPECT(desk_is_blank(), true);

    ((struct described_function *)sound.functions)[sound.import_count].signature ^= 0x10;
    refused(load_described(&sound, refusal.text), -ENOLINK);
    free((void *)sound.functions);
    const volatile uint8_t wrpkru[] = {0x0f, 0x01, 0xef};
    char *padding = in_file("PLUGIN-PADDING");
    for (size_t i = 0; i < sizeof wrpkru; i++)
        padding[i] = (char)wrpkru[i];
    refused(try_load("plugin"), -EACCES);

    const uint32_t programs[] = {load("single", 1), load("single", 2)};
    refused(try_load("single"), -EMFILE);
    EXPECT(control_unload(programs[0]), 0);
    EXPECT(control_unload(programs[1]), 0);
}

/* Each round has a program of its own, every tenth a thread and a region too. */
static void churn(void)
{
    const long rounds = strtol(getenv("rounds") ?: "0", NULL, 10);
    const long first_id = janus_find("plugin-0");

    /* Once, since malloc ends up keeping a block that is taken and freed so often. */
    const struct description description = describe("plugin");
    char *version = in_file("PLUGIN-VERSION-") + strlen("PLUGIN-VERSION-");
    for (long round = 0; round < rounds; round++) {
        *version = (char)('0' + round % 10);
        const uint64_t start = janus_now();
        const long program = round == 1 ? try_load("plugin") : load_described(&description, NULL);
        const uint64_t loaded = janus_now();
        const uint32_t component = create(program, round % 10 ? DESK_REST : DESK_BUSY);

        if (round == 1)
            printf("a load took %lu ns, a creation %lu\n", loaded - start, janus_now() - loaded);
        EXPECT(control_unload(program), 0);
        EXPECT(note(DESK_VERSION), round % 10);
        EXPECT(component - first_id < PLUGINS, true);
        discard(component);
    }
    free((void *)description.functions);
    printf("made and deleted %ld\n", rounds);
}

static void *await_end(void *component)
{
    uint8_t status = 0;

    EXPECT(control_await_gone((uintptr_t)component, JANUS_FOREVER, &status), 0);
    return NULL;
}

/* Each replacement is news to all of them. */
static void await_in_a_crowd(void)
{
    const uint32_t program = load("single", 1);
    const uintptr_t single = create(program, DESK_REST);
    pthread_t crowd[CROWD];
    pthread_attr_t small;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 16 << 10);
    for (int i = 0; i < CROWD; i++)
        EXPECT(pthread_create(&crowd[i], &small, await_end, (void *)single), 0);
    for (int i = 0; i < 50; i++)
        EXPECT(control_replace(single, program, JANUS_FOREVER), 0);
    EXPECT(control_destroy(single), 0);
    for (int i = 0; i < CROWD; i++)
        EXPECT(pthread_join(crowd[i], NULL), 0);
}

static struct description shared_description;

static long load_shared(void)
{
    return load_described(&shared_description, NULL);
}

static void a_storm_leaves_nothing_behind(void)
{
    shared_description = describe("plugin");
    storm(load_shared, janus_find("plugin-0"), PLUGINS, strtol(getenv("storm") ?: "0", NULL, 10));
    free((void *)shared_description.functions);
}

static void all_places_and_programs_are_still_there(void)
{
    uint32_t programs[2 * PLUGINS];
    uint32_t made[PLUGINS];

    for (int i = 0; i < 2 * PLUGINS; i++)
        programs[i] = load("plugin", i);
    for (int i = 0; i < PLUGINS; i++)
        made[i] = create(programs[i], DESK_USE_ALL);
    for (int i = 0; i < PLUGINS; i++)
        EXPECT(end_of(made[i]), 0);
    for (int i = 0; i < 2 * PLUGINS; i++)
        EXPECT(control_unload(programs[i]), 0);
}

static void play(const char *name, void (*scene)(void))
{
    const uint64_t machine = machine_level();
    const uint64_t own = own_level();

    scene();
    EXPECT(machine_level(), machine);
    EXPECT(own_level(), own);
    printf("passed: %s\n", name);
}

#define PLAY(scene) play(#scene, scene)

int main(void)
{
    file_bytes = plugin_file_end - plugin_file;
    file = mmap(NULL, file_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    /* The C library keeps what it takes for these. */
    printf("the file has %zu bytes\n", file_bytes);
    free((void *)describe("plugin").functions);

    if (getenv("only_churn")) {
        PLAY(churn);
        return 0;
    }
    if (getenv("only_crowd")) {
        await_in_a_crowd();
        return 0;
    }
    if (getenv("storm")) {
        PLAY(a_storm_leaves_nothing_behind);
        PLAY(all_places_and_programs_are_still_there);
        return 0;
    }
    if (note(DESK_PHASE)) {
        EXPECT(machine_level(), note(DESK_LEVEL));
        PLAY(all_places_and_programs_are_still_there);
        puts("passed: what_a_creator_made_ends_with_it");
        exit(0);
    }
    PLAY(a_template_bounds_how_many_there_are);
    PLAY(a_template_bounds_what_each_uses);
    PLAY(only_the_creator_has_a_say);
    PLAY(the_copy_outlasts_its_file_and_its_handle);
    PLAY(a_replacement_is_kept_only_if_it_gets_ready);
    PLAY(rights_outlast_a_replacement_but_not_a_deletion);
    PLAY(a_revocation_by_a_server_ends_with_its_deletion);
    PLAY(regions_outlast_a_replacement_but_not_a_deletion);
    PLAY(false_features_harm_nobody_else);
    PLAY(a_refusal_names_its_cause);
    PLAY(churn);

    desk_put(DESK_LEVEL, machine_level());
    desk_put(DESK_PHASE, 1);
    for (int i = 0; i < PLUGINS; i++)
        create(load("plugin", i), DESK_BUSY);
    create(load("single", 1), DESK_REST);
    (void)fflush(NULL);
    __builtin_trap();
}
