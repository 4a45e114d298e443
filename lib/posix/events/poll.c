/* poll and select, which both make a list of questions. */
#include <sys/time.h>

#include "lib/posix/core/calls.h"
#include "lib/posix/core/process.h"
#include "lib/posix/core/times.h"
#include "lib/posix/core/waits.h"
#include "masked.h"

enum {
    FEW = 8, /* so many need no memory but the stack */
    WORD_BITS = 64,
    SETS = 3,
};

/* What select asks for each of its sets, and what counts as an answer. */
static const uint32_t ASKED[SETS] = {POLLIN, POLLOUT, POLLPRI};
static const uint32_t ANSWERS[SETS] = {POLLIN | POLLHUP | POLLERR, POLLOUT | POLLERR, POLLPRI};

struct question {
    int descriptor;
    uint32_t counted; /* the events that answer it */
    uint32_t answer;
    struct watcher watcher;
    struct description *watched;
    struct sleeper *sleeper;
};

struct questions {
    struct question *all;
    size_t count;
    struct question few[FEW];
};

static long make_room(struct questions *questions, size_t count)
{
    questions->count = count;
    questions->all =
        count <= FEW ? questions->few : posix_allocate(count * sizeof(struct question));
    return questions->all ? 0 : -ENOMEM;
}

static long finish(struct questions *questions, long result)
{
    if (questions->all != questions->few)
        posix_free(questions->all);
    return result;
}

static long count_answers(struct questions *questions)
{
    long answered = 0;

    for (struct question *each = questions->all; each < questions->all + questions->count; each++) {
        long events = POSIX_WITH(posix_get(each->descriptor), posix_readiness(it));

        each->answer = each->descriptor < 0 ? 0 : events < 0 ? POLLNVAL : events & each->counted;
        answered += each->answer != 0;
    }
    return answered;
}

static void hear(struct watcher *watcher, uint32_t events)
{
    (void)events;
    posix_rouse(CONTAINER_OF(watcher, struct question, watcher)->sleeper);
}

static void watch(struct question *question, struct sleeper *sleeper)
{
    question->sleeper = sleeper;
    question->watched = posix_get(question->descriptor);
    question->watcher = (struct watcher){.interest = question->counted, .notify = hear};
    if (question->watched)
        list_append(&question->watched->watchers, &question->watcher.node);
}

static void stop_watching(struct question *question)
{
    list_remove(&question->watcher.node);
    if (question->watched)
        posix_put(question->watched);
}

/* Returns how many are answered, or -EINTR. */
static long ask(struct questions *questions, uint64_t deadline)
{
    long answered = count_answers(questions), status = 0;

    if (answered)
        return answered;
    if (deadline == 0) {
        posix_look_outside();
        answered = count_answers(questions);
        return answered || !posix_is_interrupted() ? answered : -EINTR;
    }
    struct sleeper sleeper = posix_sleeper();

    for (size_t i = 0; i < questions->count; i++)
        watch(&questions->all[i], &sleeper);
    while (!answered && status == 0) {
        status = posix_pause(&sleeper, deadline);
        answered = count_answers(questions);
    }
    for (size_t i = 0; i < questions->count; i++)
        stop_watching(&questions->all[i]);
    return answered || status != -EINTR ? answered : -EINTR;
}

static long poll_until(struct pollfd *callers, unsigned count, uint64_t deadline)
{
    struct questions questions;

    if (count > posix_current()->descriptor_limit)
        return -EINVAL;
    if (make_room(&questions, count) < 0)
        return -ENOMEM;
    for (size_t i = 0; i < count; i++) {
        struct pollfd entry;

        if (posix_copy_in(&entry, &callers[i], sizeof entry) < 0)
            return finish(&questions, -EFAULT);
        questions.all[i].descriptor = entry.fd;
        questions.all[i].counted = (uint16_t)entry.events | POLLERR | POLLHUP;
    }
    long answered = ask(&questions, deadline);

    for (size_t i = 0; i < count; i++) {
        short answer = (short)questions.all[i].answer;

        if (posix_copy_out(&callers[i].revents, &answer, sizeof answer) < 0)
            return finish(&questions, -EFAULT);
    }
    return finish(&questions, answered);
}

/* One word of each set, without the bits from `count` on. */
static long read_words(uint64_t *const callers[SETS], unsigned count, size_t word,
                       uint64_t bits[SETS])
{
    size_t used = count - word * WORD_BITS;

    for (int set = 0; set < SETS; set++) {
        bits[set] = 0;
        if (callers[set] && posix_copy_in(&bits[set], &callers[set][word], sizeof bits[set]) < 0)
            return -EFAULT;
        bits[set] &= used < WORD_BITS ? (1ULL << used) - 1 : UINT64_MAX;
    }
    return 0;
}

/* Returns how many descriptors the sets name, and makes questions of the first `room`. */
static long read_sets(uint64_t *const callers[SETS], unsigned count, struct question *questions,
                      size_t room)
{
    size_t found = 0;

    for (size_t word = 0; word * WORD_BITS < count; word++) {
        uint64_t bits[SETS];

        if (read_words(callers, count, word, bits) < 0)
            return -EFAULT;
        for (uint64_t left = bits[0] | bits[1] | bits[2]; left; left &= left - 1, found++) {
            int bit = __builtin_ctzll(left);

            if (found >= room)
                continue;
            questions[found] = (struct question){.descriptor = (int)word * WORD_BITS + bit};
            for (int set = 0; set < SETS; set++)
                questions[found].counted |= bits[set] >> bit & 1 ? ANSWERS[set] : 0;
            if (POSIX_WITH(posix_get_any(questions[found].descriptor), 0) < 0)
                return -EBADF;
        }
    }
    return (long)found;
}

/* Returns how many bits it has set. As on Linux, what was closed meanwhile counts as ready. */
static long write_set(uint64_t *callers, unsigned count, const struct questions *questions, int set)
{
    const struct question *each = questions->all, *end = each + questions->count;
    long ready = 0;

    for (size_t word = 0; callers && word * WORD_BITS < count; word++) {
        uint64_t bits = 0;

        for (; each < end && (size_t)each->descriptor / WORD_BITS == word; each++) {
            if (each->counted & ASKED[set] && each->answer & (ANSWERS[set] | POLLNVAL)) {
                bits |= 1ULL << each->descriptor % WORD_BITS;
                ready++;
            }
        }
        if (posix_copy_out(&callers[word], &bits, sizeof bits) < 0)
            return -EFAULT;
    }
    return ready;
}

static long select_until(int asked, uint64_t *const callers[SETS], uint64_t deadline)
{
    uint32_t capacity = posix_current()->descriptors.capacity;
    unsigned count = (unsigned)asked < capacity ? (unsigned)asked : capacity;
    long status = asked < 0 ? -EINVAL : read_sets(callers, count, NULL, 0), ready = 0;
    struct questions questions;

    if (status < 0 || (status = make_room(&questions, status)) < 0)
        return status;
    status = read_sets(callers, count, questions.all, questions.count);
    if (status >= 0 && (size_t)status < questions.count)
        questions.count = status;
    if (status >= 0)
        status = ask(&questions, deadline);
    for (int set = 0; set < SETS && status >= 0; set++)
        ready += status = write_set(callers[set], count, &questions, set);
    return finish(&questions, status < 0 ? status : ready);
}

static long read_timeout(const struct timespec *callers, uint64_t *deadline)
{
    struct timespec span;

    *deadline = POSIX_FOREVER;
    if (!callers)
        return 0;
    if (posix_copy_in(&span, callers, sizeof span) < 0)
        return -EFAULT;
    if (!posix_is_valid_time(&span))
        return -EINVAL;
    *deadline = posix_deadline_after(posix_nanoseconds(&span));
    return 0;
}

static struct timespec time_left(uint64_t deadline)
{
    uint64_t now = posix_now();

    return posix_timespec(deadline > now ? deadline - now : 0);
}

/* Linux ignores a timeout that it cannot write to. */
static long with_time_left(struct timespec *callers, uint64_t deadline, long result)
{
    struct timespec left = time_left(deadline);

    if (callers && deadline != POSIX_FOREVER)
        posix_copy_out(callers, &left, sizeof left);
    return result;
}

static long poll_masked(struct pollfd *callers, unsigned count, struct timespec *timeout, long mask,
                        size_t mask_bytes)
{
    struct masked_wait wait;
    uint64_t deadline;
    long status = read_timeout(timeout, &deadline);

    if (status < 0 || (status = posix_begin_masked(&wait, mask, mask_bytes)) < 0)
        return status;
    status = posix_end_masked(&wait, poll_until(callers, count, deadline));
    return with_time_left(timeout, deadline, status);
}

static long select_masked(int count, uint64_t *const sets[SETS], struct timespec *timeout,
                          const long *callers_mask_and_bytes)
{
    long mask[2] = {0};
    struct masked_wait wait;
    uint64_t deadline;

    if (callers_mask_and_bytes && posix_copy_in(mask, callers_mask_and_bytes, sizeof mask) < 0)
        return -EFAULT;
    long status = read_timeout(timeout, &deadline);

    if (status < 0 || (status = posix_begin_masked(&wait, mask[0], mask[1])) < 0)
        return status;
    status = posix_end_masked(&wait, select_until(count, sets, deadline));
    return with_time_left(timeout, deadline, status);
}

static long select_for(int count, uint64_t *const sets[SETS], struct timeval *timeout)
{
    enum {
        MICROSECONDS = POSIX_SECOND / POSIX_MICROSECOND
    };
    struct timeval time;

    if (!timeout)
        return select_until(count, sets, POSIX_FOREVER);
    if (posix_copy_in(&time, timeout, sizeof time) < 0)
        return -EFAULT;
    struct timespec span = {.tv_nsec = time.tv_usec % MICROSECONDS * POSIX_MICROSECOND};

    if (__builtin_add_overflow(time.tv_sec, time.tv_usec / MICROSECONDS, &span.tv_sec) ||
        !posix_is_valid_time(&span))
        return -EINVAL;
    uint64_t deadline = posix_deadline_after(posix_nanoseconds(&span));
    long result = select_until(count, sets, deadline);

    span = time_left(deadline);
    posix_copy_out(timeout, &(struct timeval){span.tv_sec, span.tv_nsec / POSIX_MICROSECOND},
                   sizeof time);
    return result;
}

#define THE_SETS ((uint64_t *[]){(uint64_t *)b, (uint64_t *)c, (uint64_t *)d})

POSIX_CALL(poll, poll_until((struct pollfd *)a, b, posix_deadline_in_milliseconds((int)c)));
POSIX_CALL(ppoll, poll_masked((struct pollfd *)a, b, (struct timespec *)c, d, e));
POSIX_CALL(select, select_for((int)a, THE_SETS, (struct timeval *)e));
POSIX_CALL(pselect6, select_masked((int)a, THE_SETS, (struct timespec *)e, (long *)f));
