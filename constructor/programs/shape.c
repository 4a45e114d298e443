#include "constructor/programs/shape.h"

#include <errno.h>
#include <janus/self.h>

#include "constructor/state/try.h"

enum {
    /* They say only what the program's own runtime looks after, so a lie harms nobody else. */
    CLAIMABLE_FEATURES = USES_FS | USES_LEGACY_STATE | USES_MXCSR,
    /* Below the heap, and with room for the params. */
    MAX_SPANNED_PAGES = HEAP_AREA / PAGE_BYTES / 4 * 3,
    KIB_PER_PAGE = PAGE_BYTES >> 10,
};

bool shape_holds(const struct program *shape, enum program_part part, uint64_t offset,
                 uint64_t bytes)
{
    const uint64_t rodata = shape->text_pages;
    const uint64_t edges[] = {0, rodata, rodata + shape->rodata_pages, shape_stored_pages(shape)};

    return offset >= edges[part] * PAGE_BYTES && offset + bytes <= edges[part + 1] * PAGE_BYTES;
}

static long check_sizes(const struct program *shape, const struct plan_template *template,
                        struct refusal *refusal)
{
    const uint64_t zeroed = shape->bss_pages + program_table_pages(shape, &janus_self.ids);
    const uint64_t writable = shape->data_pages + zeroed;

    if (shape_stored_pages(shape) > MAX_PROGRAM_BYTES / PAGE_BYTES)
        return refuse(refusal, -EFBIG, "its code and data take more than the limit of %u MiB",
                      MAX_PROGRAM_BYTES >> 20);
    if (shape_stored_pages(shape) + zeroed > MAX_SPANNED_PAGES)
        return refuse(refusal, -EFBIG, "its static data takes more than the limit of 3 GiB");
    if (template->creator && writable + template->stack_pages >= template->memory_pages)
        return refuse(
            refusal, -EFBIG,
            "its static data takes %uK and its stack %uK, of the template's memory of %uK",
            (uint32_t)writable * KIB_PER_PAGE, template->stack_pages * KIB_PER_PAGE,
            template->memory_pages * KIB_PER_PAGE);
    if (shape->tls_bytes > template->tls_bytes)
        return refuse(refusal, -EFBIG,
                      "it has %u bytes of thread-local data, and its stacks have room for %u",
                      shape->tls_bytes, template->tls_bytes);
    return 0;
}

long shape_check(const struct description *description, const struct plan_template *template,
                 struct refusal *refusal)
{
    const struct program *shape = &description->shape;
    const uint32_t entries[] = {shape->start, shape->serve, shape->serve_from_kernel,
                                shape->call_kernel, shape->linux_entry};

    TRY(check_sizes(shape, template, refusal));
    for (enum program_part part = 0; part < PART_COUNT; part++) {
        const struct described_part *each = &description->parts[part];

        if (!shape_holds(shape, part, each->offset, each->bytes))
            return refuse(refusal, -ENOEXEC, "one of its segments lies outside its pages");
    }
    for (unsigned i = 0; i < sizeof entries / sizeof *entries; i++) {
        if (!shape_holds(shape, PART_TEXT, entries[i], 1))
            return refuse(refusal, -ENOEXEC, "its entry point 0x%x lies outside its code",
                          entries[i]);
    }
    if (!shape_holds(shape, PART_DATA, shape->self, sizeof(struct janus_self)))
        return refuse(refusal, -ENOEXEC, "its janus_self lies outside its data");
    if (shape->features & ~CLAIMABLE_FEATURES)
        return refuse(refusal, -ENOEXEC, "it claims the unknown features 0x%x", shape->features);
    return 0;
}
