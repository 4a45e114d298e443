/* Shared memory, semaphores and message queues, between processes and between users. */
#include <sched.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>

#include "memory_probes.h"

#define OPERATIONS(...)                                                                            \
    ((struct sembuf[]){__VA_ARGS__}), sizeof((struct sembuf[]){__VA_ARGS__}) / sizeof(struct sembuf)
#define OPERATE(set, ...) raw6(SYS_semop, set, (long)OPERATIONS(__VA_ARGS__), 0, 0, 0)

enum {
    KEY = 0x4a414e55,
};

static void show_segment(int id)
{
    struct shmid_ds facts = {0};
    const long status = RAW(SYS_shmctl, id, IPC_STAT, &facts);

    printf(
        "%ld: key %x, mode %o, user %d of %d, %zu bytes, %lu attached, times %d%d%d, mine %d%d\n",
        status, facts.shm_perm.__key, facts.shm_perm.mode, facts.shm_perm.uid, facts.shm_perm.cuid,
        facts.shm_segsz, facts.shm_nattch, !!facts.shm_atime, !!facts.shm_dtime, !!facts.shm_ctime,
        facts.shm_cpid == getpid(), facts.shm_lpid == getpid());
}

static void show_keys(void)
{
    struct shmid_ds facts;

    SHOW(RAW(SYS_shmget, KEY, 1, 0));
    SHOW(RAW(SYS_shmget, KEY, 0, IPC_CREAT));
    SHOW(RAW(SYS_shmget, KEY, 1L << 42, IPC_CREAT));
    const int id = shmget(KEY, 10, IPC_CREAT | 0604);

    SHOW(RAW(SYS_shmget, KEY, 1, IPC_CREAT | IPC_EXCL));
    SHOW(RAW(SYS_shmget, KEY, 11, 0));
    SHOW(shmget(KEY, 0, 0) == id);
    SHOW(shmctl(shmctl(0, SHM_INFO, &facts), SHM_STAT, &facts) == id);
    IN_CHILD({
        SHOW(setgid(1000) | setuid(1000));
        SHOW(RAW(SYS_shmget, KEY, 0, 0600));
        SHOW(RAW(SYS_shmat, id, 0, 0));
        SHOW(RAW(SYS_mprotect, shmat(id, NULL, SHM_RDONLY), PAGE, READ_WRITE));
        SHOW(RAW(SYS_shmctl, id, IPC_RMID));
        SHOW(RAW(SYS_shmctl, id, SHM_LOCK));
    });
    facts.shm_perm.uid = 1000;
    facts.shm_perm.mode = 07200;
    SHOW(RAW(SYS_shmctl, id, IPC_SET, &facts) | RAW(SYS_shmctl, id, SHM_LOCK));
    SHOW(shmdt(shmat(id, NULL, 0)));
    show_segment(id);
    SHOW(RAW(SYS_shmctl, id, IPC_STAT, 8));
    SHOW(RAW(SYS_shmctl, id, 99, &facts));
    IN_CHILD(SHOW(setuid(1000)), show_segment(id), SHOW(RAW(SYS_shmctl, id, IPC_RMID)));
    SHOW(RAW(SYS_shmat, id, 0, 0));
    SHOW(shmget(KEY, 1, IPC_CREAT) != id && shmctl(shmget(KEY, 0, 0), IPC_RMID, NULL) == 0);
}

static void show_attachments(void)
{
    const int id = shmget(KEY, 3 * PAGE - 1, IPC_CREAT | 0600);

    show_segment(id);
    char *first = shmat(id, NULL, 0), *place = map(3, PROT_NONE);

    SHOW(RAW(SYS_shmat, id, place, 0));
    SHOW(RAW(SYS_shmat, id, place + 1, SHM_REMAP));
    SHOW(RAW(SYS_shmat, id, 0, SHM_REMAP));
    SHOW(shmat(id, place + 1, SHM_REMAP | SHM_RND | SHM_RDONLY) == place);
    IN_CHILD(poke(first + 2 * PAGE, 7), show_segment(id));
    SHOW(peek(place + 2 * PAGE));
    SHOW(poke(place, 1));
    SHOW(RAW(SYS_shmctl, id, IPC_RMID));
    SHOW(RAW(SYS_shmget, KEY, 0, 0));
    SHOW(peek((char *)shmat(id, place, SHM_REMAP) + 2 * PAGE));
    SHOW(RAW(SYS_shmdt, place + PAGE));
    SHOW(munmap(place, PAGE) | mprotect(place + PAGE, PAGE, PROT_READ) | shmdt(place));
    SHOW(peek(place + 2 * PAGE));
    show_segment(id);
    SHOW(munmap(first, 3 * PAGE));
    show_segment(id);
}

static void show_values(int set)
{
    unsigned short values[3] = {0};

    SHOW(RAW(SYS_semctl, set, 0, GETALL, values));
    printf("values: %d %d %d\n", values[0], values[1], values[2]);
}

static pid_t start_waiter(int set, int command, struct sembuf operation)
{
    const int before = semctl(set, operation.sem_num, command);
    const pid_t child = fork();

    if (child == 0)
        _exit((int)-RAW(SYS_semop, set, &operation, 1));
    while (semctl(set, operation.sem_num, command) == before)
        sched_yield();
    return child;
}

static void show_semaphores(void)
{
    const int set = semget(KEY, 3, IPC_CREAT | 0604);
    struct semid_ds facts;

    SHOW(RAW(SYS_semget, KEY, 4, 0));
    SHOW(RAW(SYS_semget, IPC_PRIVATE, 0, 0));
    SHOW(RAW(SYS_semget, IPC_PRIVATE, -1, 0));
    SHOW(semctl(set, 0, IPC_STAT, &facts) + facts.sem_nsems + facts.sem_otime);
    SHOW(RAW(SYS_semctl, set, 0, SETALL, ((unsigned short[]){1, 40000, 3})));
    SHOW(RAW(SYS_semctl, set, 0, SETALL, ((unsigned short[]){1, 2, 3})));
    SHOW(RAW(SYS_semctl, set, 3, SETVAL, 1));
    SHOW(RAW(SYS_semctl, set, 0, SETVAL, -1));
    SHOW(OPERATE(set, {0, -1, 0}, {1, -3, IPC_NOWAIT}));
    SHOW(OPERATE(set, {0, -1, 0}, {1, 32766, 0}));
    SHOW(OPERATE(set, {3, 1, 0}));
    SHOW(RAW(SYS_semop, set, 8, 1));
    SHOW(RAW(SYS_semop, set, &facts, 501));
    SHOW(
        RAW(SYS_semtimedop, set, (&(struct sembuf){0, 0, 0}), 1, (&(struct timespec){0, 1000000})));
    SHOW(OPERATE(set, {0, -1, 0}, {0, 0, 0}, {0, 5, 0}));
    show_values(set);
    IN_CHILD({
        SHOW(OPERATE(set, {0, -2, SEM_UNDO}, {1, 4, SEM_UNDO}, {2, 1, SEM_UNDO}, {1, -5, 0}));
        IN_CHILD(SHOW(semctl(set, 2, SETVAL, 9)));
        show_values(set);
        SHOW(setgid(1000) | setuid(1000));
        SHOW(OPERATE(set, {0, 1, 0}));
        (void)raise(SIGKILL);
    });
    show_values(set);

    const pid_t first = start_waiter(set, GETNCNT, (struct sembuf){1, -1, 0});
    const pid_t second = start_waiter(set, GETNCNT, (struct sembuf){1, -1, 0});
    const pid_t for_zero = start_waiter(set, GETZCNT, (struct sembuf){0, 0, 0});

    SHOW(OPERATE(set, {1, 1, 0}, {0, -5, 0}) | OPERATE(set, {0, 1, 0}));
    SHOW(OPERATE(set, {1, -1, IPC_NOWAIT}));
    SHOW(status_of(first) | status_of(for_zero));
    SHOW(semctl(set, 1, GETPID) == first);
    SHOW(semctl(set, 0, IPC_RMID));
    SHOW(WEXITSTATUS(status_of(second)));
    SHOW(OPERATE(set, {0, 1, 0}));
}

static struct {
    long type;
    char text[8193];
} letter;

static long post(int queue, long type, size_t bytes, int flags)
{
    letter.type = type;
    letter.text[0]++;
    return RAW(SYS_msgsnd, queue, &letter, bytes, flags);
}

static void fetch(int queue, long type, size_t room, int flags)
{
    typeof(letter) got = {0};
    const long result = RAW(SYS_msgrcv, queue, &got, room, type, flags);

    printf("for %ld: %ld, of type %ld, number %d\n", type, result, got.type, got.text[0]);
}

static void interrupt(int signal)
{
    (void)signal;
}

static void show_messages(void)
{
    const int queue = msgget(IPC_PRIVATE, 0600);
    struct msqid_ds facts;

    SHOW(post(queue, 0, 1, 0));
    SHOW(post(queue, 1, 8193, 0));
    for (long i = 0; i < 6; i++)
        post(queue, i * 5 % 4 + 2, i + 1, 0);
    SHOW(msgctl(queue, IPC_STAT, &facts));
    printf("%lu of %lu bytes in %lu\n", facts.msg_cbytes, facts.msg_qbytes, facts.msg_qnum);
    fetch(queue, -1, 9, IPC_NOWAIT);
    fetch(queue, 5, 1, 0);
    fetch(queue, 5, 1, MSG_NOERROR);
    fetch(queue, 2, 9, MSG_EXCEPT);
    for (int i = 0; i < 3; i++)
        fetch(queue, -9, 9, 0);
    fetch(queue, 0, 9, 0);

    pid_t child = fork();

    if (child == 0)
        _exit(post(queue, 1, 8192, 0) || post(queue, 2, 8192, 0) ||
              post(queue, 1, 1, IPC_NOWAIT) != -EAGAIN || raise(SIGSTOP) ||
              post(queue, 7, 8192, 0));
    SHOW(waitpid(child, NULL, WUNTRACED) == child && kill(child, SIGCONT) == 0);
    fetch(queue, 1, 8192, 0);
    fetch(queue, 7, 8192, 0);
    SHOW(status_of(child));
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = interrupt, .sa_flags = SA_RESTART}, NULL);
    ualarm(5000, 5000);
    fetch(queue, 7, 1, 0);
    ualarm(0, 0);
    SHOW(msgctl(queue, IPC_RMID, NULL));
    SHOW(post(queue, 1, 1, 0));
}

int main(void)
{
    show_keys();
    show_attachments();
    show_semaphores();
    show_messages();
    return 0;
}
