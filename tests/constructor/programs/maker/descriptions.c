/* Programs whose descriptions are false or cannot be met. */
#include <stdio.h>
#include <stdlib.h>

#include "../sound.h"
#include "scenes.h"
#include "steps.h"

void false_features_harm_nobody_else(void)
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

void a_refusal_names_its_cause(void)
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
