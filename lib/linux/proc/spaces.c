/* What a process has in its address space. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "contents.h"
#include "lib/linux/memory.h"
#include "lib/posix/files/store/inode.h"

enum {
    NAME_COLUMN = 73,
    MAX_STARVATION_BIAS = 1000,
};

#define FOR_EACH_MAPPING(facts, process)                                                           \
    for (struct mapping_facts facts = {0};                                                         \
         (process)->space && space_mapping_from((process)->space, (facts).end, &(facts));)

static void add_mapping(struct text *text, const struct mapping_facts *mapping)
{
    const size_t line = text->length;
    struct inode *file = mapping->file;

    text_print(text, "%08lx-%08lx %c%c%c%c %08lx 00:%02x %lu ", mapping->start, mapping->end,
               mapping->protection & PROT_READ ? 'r' : '-',
               mapping->protection & PROT_WRITE ? 'w' : '-',
               mapping->protection & PROT_EXEC ? 'x' : '-', mapping->is_shared ? 's' : 'p',
               file ? mapping->offset : 0, file ? POSIX_FILES_DEVICE : 0,
               file ? file->identity.number : 0);
    if (file || mapping->name)
        text_print(
            text, "%*s",
            text->length - line < NAME_COLUMN ? (int)(NAME_COLUMN - (text->length - line)) : 0, "");
    if (mapping->name)
        text_print(text, "%s", mapping->name);
    else if (file)
        text_add_path(text, file);
    text_print(text, "\n");
}

void write_maps(struct text *text, const struct subject *subject)
{
    FOR_EACH_MAPPING (each, subject->process)
        add_mapping(text, &each);
}

void write_smaps(struct text *text, const struct subject *subject)
{
    FOR_EACH_MAPPING (each, subject->process) {
        add_mapping(text, &each);
        text_add_size(text, "Size:", each.end - each.start);
        text_add_size(text, "KernelPageSize:", PAGE_BYTES);
        text_add_size(
            text, "Rss:", space_count(subject->process->space, each.start, each.end) * PAGE_BYTES);
        text_add_size(text, "AnonHugePages:", 0);
        text_add_size(text, "Swap:", 0);
    }
}

static void add_from_space(struct text *text, const struct process *process, uint64_t start,
                           uint64_t end)
{
    char *place = process->space && start < end ? text_extend(text, end - start) : NULL;

    if (place)
        text->length -= end - start - space_read(process->space, place, start, end - start);
}

void write_arguments(struct text *text, const struct subject *subject)
{
    const struct process *process = subject->process;

    add_from_space(text, process, process->arguments_start, process->arguments_end);
    /* A program that has written over the last zero has a title, which may go on. */
    if (!text->length || !text->bytes[text->length - 1])
        return;
    if (process->environment_start == process->arguments_end)
        add_from_space(text, process, process->environment_start, process->environment_end);
    const size_t title = strnlen(text->bytes, text->length);

    text->length = title + (title < text->length);
}

void write_environment(struct text *text, const struct subject *subject)
{
    const struct process *process = subject->process;

    add_from_space(text, process, process->environment_start, process->environment_end);
}

void write_auxiliary(struct text *text, const struct subject *subject)
{
    const struct process *process = subject->process;

    for (size_t i = 0; process->space && i < AUXILIARY_ENTRIES; i++) {
        char *place = text_extend(text, sizeof(*process->auxiliary));

        if (place)
            memcpy(place, process->auxiliary[i], sizeof(*process->auxiliary));
        if (!process->auxiliary[i][0])
            return;
    }
}

void write_starvation_bias(struct text *text, const struct subject *subject)
{
    text_print(text, "%d\n", subject->process->starvation_bias);
}

long change_starvation_bias(const struct subject *subject, const char *text)
{
    const char *digits = text + strspn(text, " \t");
    const bool is_negative = *digits == '-';
    int bias = 0;

    digits += is_negative || *digits == '+';
    const size_t count = strspn(digits, "0123456789");

    for (size_t i = 0; i < count && bias <= MAX_STARVATION_BIAS; i++)
        bias = bias * 10 + digits[i] - '0';
    if (!count || digits[count + strspn(digits + count, " \t\n")] || bias > MAX_STARVATION_BIAS)
        return -EINVAL;
    bias = is_negative ? -bias : bias;
    if (bias < 0 && bias < subject->process->starvation_bias &&
        !process_is_capable(CAP_SYS_RESOURCE))
        return -EACCES;
    subject->process->starvation_bias = (int16_t)bias;
    return 0;
}
