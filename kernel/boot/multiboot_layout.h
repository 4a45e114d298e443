/* The parts of a Multiboot loader's information that the kernel reads. */
#pragma once

#include <stdint.h>

enum {
    VERSION_1_MAGIC = 0x2badb002,
    VERSION_2_MAGIC = 0x36d76289,
};

enum {
    MAP_AVAILABLE = 1,
};

struct map_entry {
    uint64_t start;
    uint64_t bytes;
    uint32_t type;
} __attribute__((packed));

/* Version 1 has one structure. */
enum {
    HAS_COMMAND_LINE = 1 << 2,
    HAS_MEMORY_MAP = 1 << 6,
};

struct information {
    uint32_t flags;
    uint32_t unused[3];
    uint32_t command_line;
    uint32_t unused_too[6];
    uint32_t map_bytes;
    uint32_t map;
};

/* Version 2 has eight bytes and then tags, each at a multiple of eight. */
enum tag_type {
    TAG_END = 0,
    TAG_COMMAND_LINE = 1,
    TAG_MODULE = 3,
    TAG_MAP = 6,
    TAG_SCREEN = 8,
    TAG_OLD_ACPI = 14,
    TAG_NEW_ACPI = 15,
};

struct tag {
    uint32_t type;
    uint32_t bytes;
};

/* The only module is the screen's font. */
struct module_tag {
    struct tag tag;
    uint32_t start;
    uint32_t end;
};

struct map_tag {
    struct tag tag;
    uint32_t stride;
    uint32_t version;
};

enum {
    SCREEN_IS_RGB = 1,
    SCREEN_IS_TEXT = 2,
};

struct screen_tag {
    struct tag tag;
    uint64_t address;
    uint32_t pitch;
    uint32_t width;
    uint32_t height;
    uint8_t pixel_bits;
    uint8_t kind;
};
