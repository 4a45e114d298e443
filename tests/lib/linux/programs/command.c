/* Stands for a user's command. Each argument is a step. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

static char buffer[1 << 16];

static void say(int descriptor, const char *text)
{
    if (write(descriptor, text, strlen(text)) < 0)
        exit(90);
}

static void copy(void)
{
    for (ssize_t count; (count = read(0, buffer, sizeof buffer)) > 0;) {
        if (write(1, buffer, count) != count || write(2, buffer, count) != count)
            exit(91);
    }
}

static void splice_all(void)
{
    const int file = open("/tmp/spliced", O_RDWR | O_CREAT, 0600);
    ssize_t count, total = 0;

    while ((count = splice(0, NULL, file, NULL, sizeof buffer, 0)) > 0)
        total += count;
    printf("spliced %zd, then %zd\n", total, count);
}

static void describe_terminal(void)
{
    struct winsize size = {0};
    struct termios modes = {0};
    const int terminal = open("/dev/tty", O_RDWR);

    ioctl(terminal, TIOCGWINSZ, &size);
    tcgetattr(terminal, &modes);
    printf("terminals %d%d%d, %dx%d, erase %d\n", isatty(0), isatty(1), isatty(2), size.ws_col,
           size.ws_row, modes.c_cc[VERASE]);
}

static void await(int signal)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, signal);
    sigprocmask(SIG_BLOCK, &set, NULL);
    printf("waiting for %d\n", signal);
    printf("got %d\n", sigwaitinfo(&set, NULL));
}

static void *rest(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void use_memory(size_t bytes)
{
    memset(mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1, bytes);
}

/* A zombie, a stopped child and a busy one; a second thread, and 4M of memory. */
static void make_family(void)
{
    pthread_t thread;
    siginfo_t info;

    for (int child = 0; child < 3; child++) {
        const pid_t id = fork();

        if (id == 0 && child == 0)
            _exit(prctl(PR_SET_NAME, "\033[2Jgone"));
        if (id == 0 && child == 1)
            (void)raise(SIGSTOP);
        if (id == 0)
            for (;;)
                ;
        if (child < 2)
            waitid(P_PID, id, &info, WEXITED | WSTOPPED | WNOWAIT);
    }
    pthread_create(&thread, NULL, rest, NULL);
    use_memory(4 << 20);
}

static void take_step(const char *step, const char *text)
{
    const int number = (int)strtol(text, NULL, 10);

    if (!strcmp(step, "copy"))
        copy();
    else if (!strcmp(step, "splice"))
        splice_all();
    else if (!strcmp(step, "out"))
        printf("%s\n", text);
    else if (!strcmp(step, "err"))
        say(2, text);
    else if (!strcmp(step, "to"))
        say(open(text, O_WRONLY), "reopened\n");
    else if (!strcmp(step, "line"))
        printf("read <%s>\n", fgets(buffer, sizeof buffer, stdin) ? strtok(buffer, "\n") : "end");
    else if (!strcmp(step, "variable"))
        printf("%s=%s\n", text, getenv(text) ?: "(none)");
    else if (!strcmp(step, "folder"))
        printf("%s\n", getcwd(buffer, sizeof buffer));
    else if (!strcmp(step, "terminal"))
        describe_terminal();
    else if (!strcmp(step, "await"))
        await(number);
    else if (!strcmp(step, "family"))
        make_family();
    else if (!strcmp(step, "listen"))
        listen(socket(AF_INET, SOCK_STREAM, 0), 1);
    else if (!strcmp(step, "close"))
        close(number);
    else if (!strcmp(step, "user"))
        printf("setuid %d\n", setuid(number));
    else if (!strcmp(step, "call"))
        syscall(number);
    else if (!strcmp(step, "raise"))
        (void)raise(number);
    else if (!strcmp(step, "exit"))
        exit(number);
    while (!strcmp(step, "flood"))
        say(1, "more\n");
    while (!strcmp(step, "hoard"))
        use_memory(1 << 20);
}

int main(int count, char **words)
{
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    for (int i = 1; i < count; i++) {
        char *step = strdup(words[i]), *text = strchrnul(step, '=');

        if (*text)
            *text++ = 0;
        take_step(step, text);
        free(step);
    }
    return 0;
}
