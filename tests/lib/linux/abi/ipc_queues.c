/* POSIX message queues, and their notices. */
/* Also built with: musl */
#include <mqueue.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>

#include "memory_probes.h"

#define SMALL (&(struct mq_attr){.mq_maxmsg = 3, .mq_msgsize = 8})
#define LONG_AGO (&(struct timespec){1, 0})

static void show_state(mqd_t queue)
{
    struct pollfd events = {queue, POLLIN | POLLOUT, 0};
    struct mq_attr facts;
    char text[100] = "";

    mq_getattr(queue, &facts);
    poll(&events, 1, 0);
    printf("flags %lo, %ld of %ld, %ld bytes each, events %d, %.*s\n", facts.mq_flags,
           facts.mq_curmsgs, facts.mq_maxmsg, facts.mq_msgsize, events.revents,
           pread(queue, text, sizeof text, 0) > 0 ? 41 : 0, text);
}

static void fetch(mqd_t queue)
{
    char text[9] = "";
    unsigned priority = 0;
    const long result = RAW(SYS_mq_timedreceive, queue, text, 8, &priority);

    printf("got %ld: '%s' at %u\n", result, text, priority);
}

static void show_names(void)
{
    const mqd_t queue = mq_open("/janus", O_CREAT | O_RDWR, 0626, NULL);
    struct stat status;

    show_state(queue);
    SHOW(fstat(queue, &status) + status.st_mode);
    SHOW(fcntl(queue, F_GETFD));
    SHOW(RAW(SYS_mq_open, "janus", O_CREAT | O_EXCL, 0600));
    SHOW(RAW(SYS_mq_open, "other", O_RDONLY));
    SHOW(RAW(SYS_mq_open, "a/b", O_CREAT, 0600));
    SHOW(RAW(SYS_mq_open, "", O_CREAT, 0600));
    SHOW(RAW(SYS_mq_open, memset((char[300]){0}, 'x', 256), O_CREAT, 0600));
    SHOW(RAW(SYS_mq_open, "other", O_CREAT, 0600, &(struct mq_attr){0}));
    IN_CHILD({
        SHOW(setrlimit(RLIMIT_MSGQUEUE, &(struct rlimit){1000, 1000}) | setgid(1000) |
             setuid(1000));
        SHOW(RAW(SYS_mq_open, "janus", O_WRONLY));
        SHOW(RAW(SYS_mq_timedsend, mq_open("/janus", O_RDONLY), "a", 1));
        SHOW(RAW(SYS_mq_unlink, "janus"));
        SHOW(RAW(SYS_mq_open, "other", O_CREAT, 0600,
                 (&(struct mq_attr){.mq_maxmsg = 11, .mq_msgsize = 1})));
        SHOW(RAW(SYS_mq_open, "other", O_CREAT, 0600));
    });
    SHOW(mq_send(queue, "a", 1, 0) | mq_unlink("/janus"));
    SHOW(RAW(SYS_mq_unlink, "janus"));
    show_state(queue);
    SHOW(mq_close(queue));
}

static void show_traffic(mqd_t queue)
{
    const mqd_t impatient = mq_open("/janus", O_RDWR | O_NONBLOCK);
    char text[8];

    fetch(impatient);
    SHOW(RAW(SYS_mq_timedreceive, queue, text, 8, 0, LONG_AGO));
    SHOW(RAW(SYS_mq_timedreceive, queue, text, 8, 0, (&(struct timespec){0, -1})));
    SHOW(RAW(SYS_mq_timedreceive, queue, text, 7));
    SHOW(RAW(SYS_mq_timedreceive, 1, text, 8));
    SHOW(RAW(SYS_mq_timedsend, queue, "too long!", 9));
    SHOW(RAW(SYS_mq_timedsend, queue, "a", 1, 32768));
    SHOW(RAW(SYS_mq_timedsend, queue, 8, 1));
    SHOW(mq_send(queue, "first", 5, 1) || mq_send(queue, "", 0, 9) || mq_send(queue, "last", 4, 1));
    show_state(impatient);
    SHOW(RAW(SYS_mq_timedsend, impatient, "a", 1));
    SHOW(mq_setattr(impatient, &(struct mq_attr){0}, NULL));
    SHOW(RAW(SYS_mq_timedsend, impatient, "a", 1, 0, LONG_AGO));

    const pid_t child = fork();

    if (child == 0) {
        for (int i = 0; i < 8; i++)
            mq_send(queue, &"01234567"[i], 1, 0);
        _exit(0);
    }
    for (int i = 0; i < 11; i++) {
        if (i % 2)
            poll(&(struct pollfd){impatient, POLLIN, 0}, 1, -1);
        fetch(queue);
    }
    SHOW(status_of(child));
    mq_close(impatient);
}

static sem_t has_run;

static void take_notice(union sigval value)
{
    printf("a thread has %d\n", value.sival_int);
    sem_post(&has_run);
}

static void show_notices(mqd_t queue)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1, .sigev_value.sival_int = 42};
    sigset_t set;
    siginfo_t info;

    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    SHOW(RAW(SYS_mq_notify, queue, &(struct sigevent){.sigev_notify = 9}));
    SHOW(RAW(SYS_mq_notify, queue, &event));
    show_state(queue);
    IN_CHILD(SHOW(mq_notify(queue, NULL)), SHOW(RAW(SYS_mq_notify, queue, &event)),
             SHOW(mq_send(queue, "wake", 4, 0)));
    SHOW(sigwaitinfo(&set, &info));
    printf("code %d, value %d\n", info.si_code, info.si_value.sival_int);
    SHOW(mq_notify(queue, &event) | mq_send(queue, "second", 6, 0));
    SHOW(sigtimedwait(&set, NULL, &(struct timespec){0}));
    fetch(queue);
    fetch(queue);
    SHOW(close(dup(queue)));
    IN_CHILD(SHOW(RAW(SYS_mq_notify, queue, &event)));

    event.sigev_notify = SIGEV_THREAD;
    event.sigev_notify_function = take_notice;
    sem_init(&has_run, 0, 0);
    SHOW(mq_notify(queue, &event) || mq_notify(queue, NULL));
    event.sigev_value.sival_int++;
    SHOW(mq_notify(queue, &event) || mq_send(queue, "", 0, 0) || sem_wait(&has_run));
}

int main(void)
{
    show_names();
    const mqd_t queue = mq_open("/janus", O_CREAT | O_RDWR, 0600, SMALL);

    show_traffic(queue);
    show_notices(queue);
    return mq_unlink("/janus");
}
