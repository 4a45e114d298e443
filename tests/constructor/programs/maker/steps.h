/* What the scenes are made of. A step that fails ends the maker. */
#pragma once

#include <errno.h>
#include <interfaces/desk.h>
#include <interfaces/plugin.h>
#include <janus/description.h>
#include <janus/programs.h>
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(value, wanted) expect((long)(value), (long)(wanted), #value, __FILE_NAME__, __LINE__)

enum {
    PLUGINS = 3,
};

/* A copy of the plugin's file, to change and to load. */
extern char *file;
extern size_t file_bytes;
extern struct janus_refusal refusal;

static inline void expect(long value, long wanted, const char *what, const char *source, int line)
{
    if (value == wanted)
        return;
    printf("%s:%d: %s is %ld, not %ld (%s)\n", source, line, what, value, wanted, refusal.text);
    exit(1);
}

void map_file(void);
uint64_t note(uint32_t which);
uint64_t machine_level(void);
char *in_file(const char *text);
void fresh_file(int version);
long try_load(const char *template);
uint32_t load(const char *template, int version);
uint32_t create(uint32_t program, uint32_t deed);
void discard(uint32_t component);
uint8_t end_of(uint32_t component);
long load_described(const struct description *description, const void *words);
struct description describe(const char *template);
long act_on_region(uint32_t deed, uint32_t region);
