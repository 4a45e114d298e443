#include "kernel/boot/multiboot.h"

#include "kernel/boot/multiboot_layout.h"
#include "kernel/boot/ram.h"
#include "kernel/console.h"

enum {
    /* From this many lines on, glyphs are drawn twice as large. */
    FINE_SCREEN_HEIGHT = 1400,
};

static void read_options(const char *line)
{
    char *words = machine.found.options;
    unsigned length = 0;
    unsigned word = 0;

    for (; *line && length < MAX_OPTIONS_BYTES - 2; line++) {
        if ((uint8_t)*line > ' ')
            words[length++] = *line;
        else if (length > word)
            word = ++length;
    }
    /* Half a word could mean something else. */
    machine.found.options_were_cut = *line;
    if ((uint8_t)*line > ' ')
        words[word] = 0;
}

static void read_map(const char *entries, uint32_t bytes, uint32_t stride)
{
    for (int pass = 0; pass < 2; pass++) {
        /* In the first version each entry follows its own size. */
        for (uint64_t at = 0; at < bytes;) {
            const struct map_entry *entry = (const void *)(entries + at + (stride ? 0 : 4));

            if (pass == 0 && entry->type == MAP_AVAILABLE)
                ram_add(entry->start, entry->bytes);
            if (pass == 1 && entry->type != MAP_AVAILABLE)
                ram_remove(entry->start, entry->bytes);
            at += stride ? stride : 4 + *(const uint32_t *)(entries + at);
        }
    }
}

static void read_version_1(const struct information *information)
{
    if (information->flags & HAS_COMMAND_LINE) {
        const char *line = physical_to_kernel(information->command_line);
        const char *rest = line;

        /* Some loaders, such as QEMU's, put the file's name first. */
        while (*rest && *rest != ' ' && *rest != '=')
            rest++;
        read_options(*rest == '=' ? line : rest);
    }
    if (information->flags & HAS_MEMORY_MAP)
        read_map(physical_to_kernel(information->map), information->map_bytes, 0);
}

static void read_screen(const struct screen_tag *tag, const struct module_tag *font)
{
    struct screen *screen = &machine.found.screen;

    if (tag->kind == SCREEN_IS_TEXT) {
        screen->columns = tag->width;
        screen->rows = tag->height;
    } else if (tag->kind == SCREEN_IS_RGB && font &&
               font->end - font->start == sizeof screen->font) {
        __builtin_memcpy(screen->font, physical_to_kernel(font->start), sizeof screen->font);
        screen->pixel_bytes = (tag->pixel_bits + 7) / 8;
        screen->scale = tag->height >= FINE_SCREEN_HEIGHT ? 2 : 1;
        screen->columns = tag->width / GLYPH_WIDTH / screen->scale;
        screen->rows = tag->height / GLYPH_HEIGHT / screen->scale;
    }
    screen->address = tag->address;
    screen->pitch = tag->pitch;
    if (screen->address && screen->columns && screen->rows)
        screen->bytes = (uint64_t)tag->pitch * tag->height;
    /* A virtual machine's may lie in what the map calls RAM. */
    ram_remove(screen->address, screen->bytes);
}

static const void *find_tag(const char *information, enum tag_type type)
{
    for (const struct tag *tag = (const void *)(information + 8); tag->type != TAG_END;
         tag = (const void *)((const char *)tag + ((tag->bytes + 7) & ~7U))) {
        if (tag->type == type)
            return tag;
    }
    return NULL;
}

static const void *read_version_2(const char *information)
{
    const struct tag *line = find_tag(information, TAG_COMMAND_LINE);
    const struct map_tag *map = find_tag(information, TAG_MAP);
    const struct screen_tag *screen = find_tag(information, TAG_SCREEN);
    const struct tag *acpi = find_tag(information, TAG_NEW_ACPI);

    if (line)
        read_options((const char *)(line + 1));
    if (map)
        read_map((const char *)(map + 1), map->tag.bytes - sizeof *map, map->stride);
    if (screen)
        read_screen(screen, find_tag(information, TAG_MODULE));
    if (!acpi)
        acpi = find_tag(information, TAG_OLD_ACPI);
    return acpi ? acpi + 1 : NULL;
}

const void *multiboot_read(uint32_t magic, uint32_t information)
{
    if (magic == VERSION_2_MAGIC)
        return read_version_2(physical_to_kernel(information));
    if (magic != VERSION_1_MAGIC)
        panic("the boot loader does not speak Multiboot");
    read_version_1(physical_to_kernel(information));
    return NULL;
}
