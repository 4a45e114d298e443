#include "frames.h"

#include <string.h>

#include "alternate_stacks.h"
#include "lib/linux/calls.h"
#include "lib/linux/task.h"
#include "masks.h"

enum {
    RED_ZONE_BYTES = 128,
    LEGACY_BYTES = 512, /* what fxsave writes */
    NOTE_OFFSET = 464,  /* the part of that which is left to software */
    LEGACY_PARTS = 3,   /* x87 and SSE */
    OLD_MXCSR_MASK = 0xffbf,
    NOTE_MAGIC = 0x46505853,
    END_MAGIC = 0x46505845,

    CONTEXT_HAS_XSAVE = 1,
    CONTEXT_HAS_SS = 2 | 4,
    LINUX_CODE_SEGMENT = 0x33,
    LINUX_STACK_SEGMENT = 0x2b,

    /* The arithmetic flags, and trap, direction, resume and alignment check. */
    PROGRAMS_FLAGS = 0x50dd5,
    /* Trap, direction and resume. */
    FLAGS_OFF_IN_HANDLER = 0x10500,
};

/* In the order of Linux's struct sigcontext. */
/* clang-format off */
#define EACH_SAVED(X) \
    X(r8) X(r9) X(r10) X(r11) X(r12) X(r13) X(r14) X(r15) X(rdi) X(rsi) X(rbp) X(rbx) X(rdx) \
    X(rax) X(rcx) X(rsp) X(rip)
/* clang-format on */

struct machine_context {
#define DECLARE(name) uint64_t name;
    EACH_SAVED(DECLARE)
    uint64_t rflags;
    uint16_t cs, gs, fs, ss;
    uint64_t error, vector, old_mask, fault_address;
    uint64_t vectors; /* their address */
    uint64_t reserved[8];
};

struct context {
    uint64_t flags, link;
    stack_t stack;
    struct machine_context machine;
    uint64_t mask;
};

struct frame {
    uint64_t restorer;
    struct context context;
    siginfo_t info;
};

_Static_assert(sizeof(struct frame) == 440, "as Linux has it");

/* Says that the area goes on past LEGACY_BYTES, up to END_MAGIC. */
struct xsave_note {
    uint32_t magic, bytes_with_end;
    uint64_t parts;
    uint32_t bytes, padding[7];
};

static bool has_xsave(void)
{
    return janus_self.machine & MACHINE_HAS_AVX;
}

static struct xsave_note *note_in(struct saved_vectors *vectors)
{
    return (struct xsave_note *)((char *)vectors + NOTE_OFFSET);
}

static uint32_t vectors_bytes(void)
{
    return has_xsave() ? VECTOR_STATE_BYTES + sizeof(uint32_t) : LEGACY_BYTES;
}

static bool write_vectors(struct saved_vectors *vectors, char *callers)
{
    const uint32_t end = END_MAGIC;

    if (!has_xsave())
        return posix_copy_out(callers, vectors, LEGACY_BYTES) == 0;
    *note_in(vectors) = (struct xsave_note){
        NOTE_MAGIC, vectors_bytes(), VECTOR_STATE_PARTS, VECTOR_STATE_BYTES, {0}};
    /* A handler that changes these registers need not know of the header. */
    vectors->parts_in_use |= LEGACY_PARTS;
    return posix_copy_out(callers, vectors, sizeof *vectors) == 0 &&
           posix_copy_out(callers + sizeof *vectors, &end, sizeof end) == 0;
}

static void describe(struct context *context, const struct task *task, uint64_t vectors,
                     uint64_t mask)
{
    const struct registers *registers = &task->state.registers;

    *context = (struct context){
        .flags = CONTEXT_HAS_SS | (has_xsave() ? CONTEXT_HAS_XSAVE : 0),
        .stack = task->signals.alternate_stack,
        .machine = {.rflags = registers->rflags,
                    .cs = LINUX_CODE_SEGMENT,
                    .ss = LINUX_STACK_SEGMENT,
                    .error = task->signals.fault_error,
                    .vector = task->signals.fault_vector,
                    .old_mask = mask,
                    .fault_address = task->signals.fault_address,
                    .vectors = vectors},
        .mask = mask,
    };
#define SAVE(name) context->machine.name = registers->name;
    EACH_SAVED(SAVE)
}

bool frames_push(const struct signal_action *action, const siginfo_t *info, uint64_t mask)
{
    struct task *self = current_task();
    struct registers *registers = &self->state.registers;
    const stack_t *alternate = &self->signals.alternate_stack;
    const uint64_t below_red_zone = registers->rsp - RED_ZONE_BYTES;
    const bool moves = action->flags & SA_ONSTACK && alternate_stack_is_free(below_red_zone);
    const uint64_t top = moves ? (uint64_t)alternate->ss_sp + alternate->ss_size : below_red_zone;
    const uint64_t vectors = (top - vectors_bytes()) & -_Alignof(struct saved_vectors);
    /* As after a call from an aligned stack. */
    const uint64_t place = ((vectors - sizeof(struct frame)) & -16ULL) - sizeof(uint64_t);
    struct frame frame;

    if (!(action->flags & SA_RESTORER) ||
        ((moves || alternate_stack_is_in_use(registers->rsp)) && !alternate_stack_holds(place)))
        return false;
    frame.restorer = action->restorer;
    frame.info = *info;
    describe(&frame.context, self, vectors, mask);
    if (!write_vectors(&self->state.vectors, (char *)vectors) ||
        posix_copy_out((void *)place, &frame, sizeof frame) < 0)
        return false;

    alternate_stack_enter_handler();
    linux_reset_vectors(&self->state.vectors);
    registers->rdi = info->si_signo;
    registers->rsi = place + offsetof(struct frame, info);
    registers->rdx = place + offsetof(struct frame, context);
    registers->rax = 0;
    registers->rsp = place;
    registers->rcx = registers->rip = action->handler;
    registers->r11 = registers->rflags &= ~(uint64_t)FLAGS_OFF_IN_HANDLER;
    registers->vector = ENTERED_BY_CALL; /* the quicker way back */
    return true;
}

/* A program may have put a plain fxsave area there, or one without the part for AVX. */
static bool read_extension(struct saved_vectors *vectors, const char *callers)
{
    const struct xsave_note note = *note_in(vectors);
    uint32_t end = 0;

    memset((char *)vectors + LEGACY_BYTES, 0, sizeof *vectors - LEGACY_BYTES);
    vectors->parts_in_use = LEGACY_PARTS;
    if (!has_xsave() || note.magic != NOTE_MAGIC || note.bytes > note.bytes_with_end ||
        note.bytes < offsetof(struct saved_vectors, upper_halves) || note.bytes > sizeof *vectors)
        return true;
    if (posix_copy_in(&end, callers + note.bytes, sizeof end) < 0)
        return false;
    if (end != END_MAGIC)
        return true;
    if (posix_copy_in(&vectors->parts_in_use, callers + LEGACY_BYTES, note.bytes - LEGACY_BYTES) <
        0)
        return false;
    uint64_t forbidden = vectors->parts_in_use & ~(uint64_t)VECTOR_STATE_PARTS;

    for (size_t i = 0; i < sizeof vectors->rest_of_header / sizeof(uint64_t); i++)
        forbidden |= vectors->rest_of_header[i];
    vectors->parts_in_use &= note.parts;
    return !forbidden;
}

/* Refuses all that would fault on the way back to the program. */
static bool read_vectors(struct saved_vectors *own, const char *callers)
{
    const uint32_t mxcsr_mask = own->mxcsr_mask ?: OLD_MXCSR_MASK;

    if (callers && posix_copy_in(own, callers, LEGACY_BYTES) == 0 && read_extension(own, callers) &&
        !(own->mxcsr & ~mxcsr_mask))
        return true;
    linux_reset_vectors(own);
    return !callers;
}

bool frames_pop(void)
{
    struct task *self = current_task();
    struct registers *registers = &self->state.registers;
    const uint64_t place = registers->rsp;
    struct context context;

    if (posix_copy_in(&context, (void *)place, sizeof context) < 0)
        return false;
    masks_set(context.mask);
#define RESTORE(name) registers->name = context.machine.name;
    EACH_SAVED(RESTORE)
    registers->rflags ^= (registers->rflags ^ context.machine.rflags) & PROGRAMS_FLAGS;
    if (registers->rcx != registers->rip || registers->r11 != registers->rflags)
        registers->vector = 0;
    alternate_stack_set(&context.stack, place);
    return read_vectors(&self->state.vectors, (const char *)context.machine.vectors);
}
