/* What processes share of their files, their locks against each other, and RLIMIT_FSIZE. */
#include <signal.h>
#include <sys/file.h>
#include <sys/resource.h>

#include "file_show.h"

static int file;

static int lock(int command, short type, off_t start)
{
    return fcntl(file, command, &(struct flock){.l_type = type, .l_start = start, .l_len = 1});
}

static void move_everything(void)
{
    MUST(write(file, "abc", 3));
    MUST(fcntl(file, F_SETFL, O_APPEND));
    MUST(close(file));
    MUST(chdir("/"));
    umask(077);
}

static void meet_the_parents_locks(void)
{
    struct flock found = {.l_type = F_RDLCK};

    SHOW(lock(F_SETLK, F_RDLCK, 0));
    SHOW(fcntl(file, F_GETLK, &found));
    SHOW(found.l_pid == getppid());
    SHOW(lock(F_SETLK, F_WRLCK, 1));
    SHOW(flock(file, LOCK_EX | LOCK_NB));
    SHOW(flock(open("file", O_RDONLY), LOCK_SH | LOCK_NB));
}

static void try_first_byte(void)
{
    SHOW(lock(F_SETLK, F_WRLCK, 0));
}

/* Each wants the other's byte. Whichever comes second is refused, and then gives up its own. */
static int cross(off_t own)
{
    const int result = lock(F_SETLKW, F_WRLCK, 1 - own), error = errno;

    MUST(lock(F_SETLK, F_UNLCK, own));
    return result < 0 && error == EDEADLK;
}

static void deadlock(void)
{
    int ends[2], status;

    MUST(pipe(ends));
    MUST(lock(F_SETLK, F_WRLCK, 0));
    if (MUST(fork()) == 0) {
        MUST(lock(F_SETLK, F_WRLCK, 1));
        MUST(write(ends[1], "", 1));
        _exit(cross(1));
    }
    MUST(read(ends[0], &status, 1));
    const int refusals = cross(0);

    MUST(wait(&status));
    SHOW(refusals + WEXITSTATUS(status));
}

static void exceed_size(void)
{
    file = make_file("limited", 0600);
    MUST(setrlimit(RLIMIT_FSIZE, &(struct rlimit){10, 10}));
    MUST(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}));
    signal(SIGXFSZ, SIG_IGN);
    SHOW(write(file, "12345678", 8));
    SHOW(write(file, "12345678", 8));
    SHOW(write(file, "1", 1));
    SHOW(write(file, "", 0));
    SHOW(pwrite(file, "1", 1, 9));
    SHOW(ftruncate(file, 11));
    SHOW(ftruncate(file, 4));
    SHOW(fallocate(file, 0, 0, 100000));
    signal(SIGXFSZ, SIG_DFL);
    SHOW(pwrite(file, "1", 1, 10));
}

int main(int count, char **words)
{
    if (count > 1) {
        file = 100;
        SHOW(fcntl(file, F_GETFD));
        SHOW(fcntl(101, F_GETFD));
        return in_child(try_first_byte);
    }
    file = MUST(dup2(make_file("file", 0600), 100));
    in_child(move_everything);
    SHOW(lseek(file, 0, SEEK_CUR));
    SHOW(fcntl(file, F_GETFL) & O_APPEND);
    SHOW(access("file", F_OK));
    SHOW(umask(022));

    MUST(lock(F_SETLK, F_WRLCK, 0) | flock(file, LOCK_EX));
    in_child(meet_the_parents_locks);
    SHOW(lock(F_SETLK, F_WRLCK, 1));
    in_child(try_first_byte);
    MUST(close(open("file", O_RDONLY)));
    in_child(try_first_byte);
    deadlock();
    SHOW(WTERMSIG(in_child(exceed_size)));

    /* Closing a descriptor on exec drops the locks, as any close does. */
    MUST(lock(F_SETLK, F_WRLCK, 0));
    MUST(dup3(file, 101, O_CLOEXEC));
    return execl("/proc/self/exe", words[0], "again", NULL);
}
