/*
 * Binds a program's imports to its template's links, and its exports to the template's functions:
 * by name, and only if the signatures agree. All give 0, -ENOEXEC or -ENOLINK, and pause.
 */
#pragma once

#include "constructor/programs/refusal.h"
#include "constructor/state/plan.h"

struct binding {
    struct bound_program *program;
    const struct plan_template *template;
    struct refusal *refusal;
};

/* For a struct bound_program and its arrays. */
uint64_t binding_bytes(const struct plan_template *template);

/* Lays those out in zeroed memory. The shape must have been checked. */
void binding_begin(const struct binding *binding, const struct description *description);

long binding_add_import(const struct binding *binding, const struct described_function *import);
long binding_add_export(const struct binding *binding, const struct described_function *export);

/* Refuses a program that lacks an export. */
long binding_end(const struct binding *binding);
