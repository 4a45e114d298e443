#include "constructor/programs/binding.h"

#include <errno.h>
#include <janus/call.h>

#include "constructor/programs/shape.h"
#include "constructor/state/image.h"
#include "constructor/state/try.h"

enum {
    NOT_EXPORTED = 0, /* the runtime's own code lies there */
};

static void *array_at(const struct binding *binding, uint32_t offset)
{
    return (char *)binding->program + offset;
}

uint64_t binding_bytes(const struct plan_template *template)
{
    return sizeof(struct bound_program) +
           template->link_count * (sizeof(struct bound_import) + sizeof(uint32_t)) +
           template->function_count * sizeof(uint32_t);
}

void binding_begin(const struct binding *binding, const struct description *description)
{
    struct bound_program *program = binding->program;
    const uint32_t links = binding->template->link_count;

    program->shape = description->shape;
    program->has_main = description->has_main != 0;
    program->imports = sizeof *program;
    program->slots = program->imports + links * sizeof(struct bound_import);
    program->exports = program->slots + links * sizeof(uint32_t);
}

/* It may be printed, so it must be a name and nothing else. */
static long check_name(const struct binding *binding, const struct described_function *function)
{
    for (const char *each = function->name; each < function->name + FUNCTION_NAME_BYTES; each++) {
        const char small = (char)(*each | ('a' - 'A'));

        if (!*each)
            return 0;
        if ((small < 'a' || small > 'z') && (*each < '0' || *each > '9') && *each != '_')
            break;
    }
    return refuse(binding->refusal, -ENOEXEC, "the name of an import or export is malformed");
}

static const struct plan_function *function_of(const struct plan_template *server, uint32_t index)
{
    return (const struct plan_function *)image_at(server->functions) + index;
}

static bool is_named(const struct plan_function *function, const char *name)
{
    lock_pause();
    return image_text_equals(function->name, name);
}

static long check_signature(const struct binding *binding, const struct plan_function *declared,
                            const struct described_function *function)
{
    if (declared->signature == function->signature)
        return 0;
    return refuse(binding->refusal, -ENOLINK,
                  "it was built for a %s with other arguments or results than this system's",
                  function->name);
}

static long bind_import(const struct binding *binding, uint32_t link,
                        const struct described_function *import)
{
    struct bound_program *program = binding->program;
    uint32_t *slot = (uint32_t *)array_at(binding, program->slots) + link;

    if (*slot)
        return refuse(binding->refusal, -ENOEXEC, "it imports %s twice", import->name);
    if (!shape_holds(&program->shape, PART_DATA, import->offset, sizeof(struct janus_import)))
        return refuse(binding->refusal, -ENOEXEC, "its import %s lies outside its data",
                      import->name);
    *slot = SLOT_FIRST_IMPORT + program->import_count;
    ((struct bound_import *)array_at(binding, program->imports))[program->import_count++] =
        (struct bound_import){link, import->offset};
    return 0;
}

/* Without a NIC manager, sockets have their loopback. */
static bool may_stay_unbound(const char *name)
{
    const char *prefix = "nic_sockets_";

    while (*prefix && *prefix == *name++)
        prefix++;
    return !*prefix;
}

long binding_add_import(const struct binding *binding, const struct described_function *import)
{
    const struct plan_link *links = image_at(binding->template->links);

    TRY(check_name(binding, import));
    for (uint32_t link = 0; link < binding->template->link_count; link++) {
        const struct plan_function *declared =
            function_of(components[links[link].server].template, links[link].function);

        if (is_named(declared, import->name)) {
            TRY(check_signature(binding, declared, import));
            return bind_import(binding, link, import);
        }
    }
    if (may_stay_unbound(import->name))
        return 0;
    return refuse(binding->refusal, -ENOLINK, "it calls %s, which the spec does not let %s call",
                  import->name, (const char *)image_at(binding->template->name));
}

long binding_add_export(const struct binding *binding, const struct described_function *export)
{
    uint32_t *offsets = array_at(binding, binding->program->exports);

    TRY(check_name(binding, export));
    for (uint32_t index = 0; index < binding->template->function_count; index++) {
        if (!is_named(function_of(binding->template, index), export->name))
            continue;
        TRY(check_signature(binding, function_of(binding->template, index), export));
        if (offsets[index] != NOT_EXPORTED)
            return refuse(binding->refusal, -ENOEXEC, "it exports %s twice", export->name);
        if (export->offset == NOT_EXPORTED ||
            !shape_holds(&binding->program->shape, PART_TEXT, export->offset, 1))
            return refuse(binding->refusal, -ENOEXEC, "its export %s lies outside its code",
                          export->name);
        offsets[index] = export->offset;
        return 0;
    }
    return refuse(binding->refusal, -ENOLINK,
                  "it serves %s, which the spec does not have %s implement", export->name,
                  (const char *)image_at(binding->template->name));
}

long binding_end(const struct binding *binding)
{
    for (uint32_t index = 0; index < binding->template->function_count; index++) {
        if (program_export(binding->program, index) == NOT_EXPORTED)
            return refuse(binding->refusal, -ENOLINK, "it does not serve %s",
                          (const char *)image_at(function_of(binding->template, index)->name));
        lock_pause();
    }
    return 0;
}
