/*
 * A view is a mapping of a file. To the other mappings it is a reservation of the kind IS_VIEW, and
 * the pages behind it are put there from here. All of these need the lock of lib/posix.
 */
#pragma once

#include "lib/containers/list.h"
#include "mappings.h"

struct inode;

struct view {
    struct span span;
    struct inode *file;
    uint64_t first; /* the index of the file's page at its start */
    unsigned access;
    bool is_shared;
    bool may_write; /* to the file */
    /* A private view shows the file's own pages until it first becomes writable. */
    bool is_copied;
    uintptr_t copies_end;
    struct list_node node; /* among the file's */
};

/* The lowest one in the span, or NULL. */
struct view *janus_first_view(struct span span);

/* The rest return 0 or -ENOMEM. */

/* Over a reservation that has no view. It takes a reference to the file. */
long janus_view_add(const struct view *wanted);

/* So that none reaches out of the span. The next ones need that. */
long janus_views_cut(struct span span);

/* As janus_view_add, in place of the views there. Another thread finds no hole meanwhile. */
long janus_view_replace(const struct view *wanted);

/* Makes one of neighbours that differ in nothing, in the span and at its ends. */
void janus_views_join(struct span span);

/* Leaves their reservations, without pages. */
void janus_views_drop(struct span span);

long janus_view_protect(struct view *view, unsigned access);

/* A private one shows the file's content again. */
long janus_view_discard(struct view *view);

/* To a reservation that is at least as long, or that goes on from its own. */
long janus_view_move(struct view *view, struct span to);
