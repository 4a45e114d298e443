/* The steps that a seed chooses among. Each makes a call or a few. */
#pragma once

#include <sys/stat.h>

#include "choices.h"

struct action {
    void (*take)(void); /* NULL after the last */
    int weight;
};

extern const struct action descriptor_steps[], transfer_steps[], event_steps[], readiness_steps[],
    name_steps[], content_steps[], seal_steps[], mapping_steps[], socket_steps[], message_steps[],
    option_steps[], flood_steps[];

/* What the present seed's topic is about. */
extern unsigned topic_kinds;

/* Each gives a seed something to work on. */
void open_file(void);
void make_event_source(void);
void make_sockets(void);

/* edges.c */
/* Whether this seed uses EPOLLET. If so, it is free when a set is ready. */
bool has_edges(void);
/* After each step. */
void gather_news(void);
void add_news(int descriptor, short events);
bool is_owed(int descriptor, long armed_in_step, uint32_t events);
void forget_news(void);

/* descriptors.c */
void note_status(const struct stat *status);

/* transfers.c */
long some_length(int descriptor);
long some_offset(void);
bool seeks_holes(void);

/* tree.c: the folder that the steps work in */
void plant_tree(void);
/* Notes all that is in it, and removes it. */
void fell_tree(void);
const char *some_path(void);
void note_entries(int folder);
void stay_in_tree(void);

/* mappings.c */
void unmap_all(void);

/* names.c */
enum kind kind_by_mode(mode_t mode);
