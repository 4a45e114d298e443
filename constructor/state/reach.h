/*
 * Where a component's threads can go, and whose threads can come to it. Links count whether they
 * are held or not, so neither list ever changes, and a walk may pause.
 */
#pragma once

#include "constructor/state/image.h"

static inline const struct plan_reach *reach_of(const struct component *component)
{
    return (const struct plan_reach *)image_at(plan->reach) + component_id(component) -
           CONSTRUCTOR_ID;
}

static inline const struct plan_visit *reach_visits(const struct component *home)
{
    return image_at(reach_of(home)->visits);
}

static inline struct component *reach_visitor(const struct component *server, uint32_t index)
{
    const uint32_t *ids = image_at(reach_of(server)->visitors);

    return index < reach_of(server)->visitor_count ? &components[ids[index]] : NULL;
}

/* NULL if the home's threads cannot enter that component. */
static inline const struct plan_visit *reach_find(const struct component *home,
                                                  const struct component *host)
{
    const struct plan_visit *visit = reach_visits(home);

    for (uint32_t count = reach_of(home)->visit_count; count > 1; count -= count / 2) {
        if (visit[count / 2].component >= component_id(host))
            visit += count / 2;
    }
    return visit->component == component_id(host) ? visit : NULL;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `each` is declared here. */

/* Itself, its servers, theirs and so on, the scheduler and the constructor. */
#define FOR_EACH_REACHED(each, home)                                                               \
    for (const struct plan_visit *visit_ = reach_visits(home),                                     \
                                 *end_ = visit_ + reach_of(home)->visit_count;                     \
         visit_ < end_; visit_++)                                                                  \
        for (const struct component *each = &components[visit_->component]; each; each = NULL)

/* Its clients, theirs and so on. The constructor and the scheduler have none listed. */
#define FOR_EACH_VISITOR(each, server)                                                             \
    for (uint32_t index_ = 0; index_ < reach_of(server)->visitor_count; index_++)                  \
        for (struct component *each = reach_visitor(server, index_); each; each = NULL)

/* NOLINTEND(bugprone-macro-parentheses) */
