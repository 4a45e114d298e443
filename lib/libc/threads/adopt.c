/*
 * Gives libc state to threads that pthread_create did not make: the component's first thread, and
 * those that call in from other components. It all lies above the thread's context, so adopting
 * a thread allocates nothing and cannot run out of memory.
 */
#include "lib/libc/life.h"
#include "lib/libc/musl.h"
#include "lib/libc/services.h"
#include "lib/libc/thread_state.h"

struct thread_area {
    struct janus_context context;
    struct thread_state state;
    void *key_values[PTHREAD_KEYS_MAX];
    unsigned char tls[]; /* libc.tls_size bytes, which __copy_tls lays out */
};

enum {
    LEAST_TLS_ALIGNMENT = _Alignof(struct pthread),
    /* Beside the variables: a module table of two words, and musl's thread structure. */
    TLS_OVERHEAD = 2 * sizeof(uintptr_t) + sizeof(struct pthread),
};

_Static_assert(offsetof(struct thread_area, state) == sizeof(struct janus_context),
               "state_of looks just above the context");
_Static_assert(sizeof(struct thread_area) + TLS_OVERHEAD + 2 * (size_t)LEAST_TLS_ALIGNMENT <=
                   THREAD_AREA_BYTES,
               "a thread's libc state must fit above its stack");

struct section {
    uint64_t offset, size, alignment;
};

/* From component.ld: the program's .tdata and .tbss. */
extern hidden const struct {
    struct section data, zeros;
} janus_tls_sections;

extern hidden uintptr_t __stack_chk_guard;

static void describe_tls(void)
{
    static struct tls_module module;
    const struct section *data = &janus_tls_sections.data, *zeros = &janus_tls_sections.zeros;
    const struct section *first = data->size ? data : zeros, *last = zeros->size ? zeros : data;

    if (first->size) {
        module.image = (void *)(janus_self.base + first->offset);
        module.len = data->size;
        module.size = last->offset + last->size - first->offset;
        module.align = first->alignment > last->alignment ? first->alignment : last->alignment;
        module.offset = (module.size + module.align - 1) & -module.align;
        libc.tls_head = &module;
        libc.tls_cnt = 1;
    }
    libc.tls_align = module.align > LEAST_TLS_ALIGNMENT ? module.align : LEAST_TLS_ALIGNMENT;
    libc.tls_size = (TLS_OVERHEAD + module.offset + libc.tls_align + LEAST_TLS_ALIGNMENT - 1) &
                    -(size_t)LEAST_TLS_ALIGNMENT;
    if (sizeof(struct thread_area) + libc.tls_size > THREAD_AREA_BYTES + janus_self.tls_bytes)
        janus_fail("the thread-local variables do not fit above the stack");
}

static pthread_t make_self(void)
{
    struct thread_area *area = (struct thread_area *)janus_context();
    pthread_t self = __copy_tls(area->tls);

    self->self = self->prev = self->next = self;
    self->tid = own_tid();
    self->canary = __stack_chk_guard;
    self->detach_state = DT_JOINABLE;
    self->tsd = area->key_values;
    self->locale = &libc.global_locale;
    self->robust_list.head = &self->robust_list.head;
    self->stack = area;
    self->stack_size = janus_self.stack_bytes;
    janus_set_thread_pointer((uintptr_t)self);
    return self;
}

/*
 * In a server, this entry of musl's thread list stands for the clients' threads, come or to come.
 * With it no thread is ever the last, so locks stay on and pthread_exit never turns into exit.
 */
static struct pthread clients;

static void join_clients(pthread_t thread)
{
    thread->prev = &clients;
    thread->next = clients.next;
    thread->next->prev = thread->prev->next = thread;
}

void janus_adopt_first_thread(void)
{
    describe_tls();
    pthread_t self = make_self();

    own_state()->cleared_at_exit = &__thread_list_lock;
    libc.can_do_threads = 1;
    libc.threaded = 1;
    if (janus_self.serves) {
        clients.prev = clients.next = &clients;
        join_clients(self);
        /* One more than the list holds, so that it stays above 0 once this thread has ended. */
        libc.threads_minus_1 = 2;
        libc.need_locks = 1;
    }
}

uintptr_t janus_libc_adopt_thread(void)
{
    return (uintptr_t)make_self();
}

bool janus_join_thread_list(void)
{
    pthread_t self = __pthread_self();

    __tl_lock();
    bool is_caller = janus_self.serves && self->next == self;
    if (is_caller)
        join_clients(self);
    __tl_unlock();
    return is_caller;
}

void janus_leave_thread_list(void)
{
    pthread_t self = __pthread_self();

    __tl_lock();
    self->next->prev = self->prev;
    self->prev->next = self->next;
    self->prev = self->next = self;
    __tl_unlock();
}
