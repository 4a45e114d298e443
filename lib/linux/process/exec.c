/* execve: finds a program through any scripts, and then gives up the old one for it. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <unistd.h>

#include "credentials.h"
#include "family.h"
#include "launch.h"
#include "lib/linux/calls.h"
#include "lib/linux/memory.h"
#include "lib/linux/reports.h"
#include "lib/posix/files/walk.h"

enum {
    MAX_SCRIPTS = 5,
    /* The words may take a quarter of the stack's limit, within these bounds. */
    LEAST_ALLOWED = 128 << 10,
    MOST_ALLOWED = 6 << 20,
    LEAST_STACK = 2 * LEAST_ALLOWED,
    MOVABLE_BASE = 0x555555554000,
    RANDOM_PAGES = 1 << 28,
    FIRST_FLAGS = 0x202,
    SHORT_PATH_BYTES = 200,
    DESCRIPTOR_PATH_BYTES = sizeof "/dev/fd/2147483647/",
};

static const char BLANKS[] = " \t";

static long take_program(struct inode *file, struct elf *elf)
{
    if (S_ISLNK(file->mode))
        return -ELOOP;
    if (!S_ISREG(file->mode) || file->generator || posix_may(file, X_OK) < 0)
        return -EACCES;
    if (file->content.writers > 0)
        return -ETXTBSY;
    elf->file = hold_program(file);
    return 0;
}

static long open_program(int at, const char *path, int flags, struct elf *elf, char *head)
{
    const long status = POSIX_WITH_PATH(at, path, flags, take_program(file, elf));

    if (status < 0)
        return status;
    memset(head, 0, FILE_HEAD_BYTES);
    read_file_part(elf->file, 0, head, FILE_HEAD_BYTES);
    return 0;
}

/* As on Linux, all after the name is one argument, and may be cut short. The name may not. */
static bool split_script_line(char *line, char **name, char **argument)
{
    line[FILE_HEAD_BYTES - 1] = '\0';
    char *end = line + strcspn(line, "\n");

    *end = '\0';
    *name = line + 2 + strspn(line + 2, BLANKS);
    char *name_end = *name + strcspn(*name, BLANKS);

    if (name_end == *name || name_end == line + FILE_HEAD_BYTES - 1)
        return false;
    while (strchr(BLANKS, end[-1]))
        *--end = '\0';
    *argument = name_end + strspn(name_end, BLANKS);
    *name_end = '\0';
    return true;
}

static long follow_script(struct launch *launch)
{
    struct words *arguments = &launch->arguments;
    const char *script = launch->interpreter ? launch->interpreter : launch->path;
    char *name, *argument;

    words_drop_first(arguments, &launch->allowed);
    long status = words_prepend(arguments, script, &launch->allowed);

    memcpy(launch->script_line, launch->head, FILE_HEAD_BYTES);
    launch->interpreter = NULL;
    if (!split_script_line(launch->script_line, &name, &argument)) {
        launch->program.flaw = "its #! line names no interpreter, or is too long";
        return -ENOEXEC;
    }
    if (status == 0 && *argument)
        status = words_prepend(arguments, argument, &launch->allowed);
    if (status < 0 || (status = words_prepend(arguments, name, &launch->allowed)) < 0)
        return status;
    launch->interpreter = name;
    put_program(launch->program.file);
    launch->program.file = NULL;
    return open_program(AT_FDCWD, name, 0, &launch->program, launch->head);
}

static long find_linker(struct launch *launch)
{
    launch->interpreter = launch->program.interpreter;
    long status = open_program(AT_FDCWD, launch->interpreter, 0, &launch->linker, launch->head);

    if (status == 0)
        status = elf_read(&launch->linker, launch->head);
    return status == -ENOEXEC ? -ELIBBAD : status;
}

static long find_program(struct launch *launch, bool path_will_last)
{
    long status = 0;

    for (int depth = 0; status == 0 && memcmp(launch->head, "#!", 2) == 0; depth++)
        status = depth == MAX_SCRIPTS ? -ELOOP : path_will_last ? follow_script(launch) : -ENOENT;
    if (status == 0)
        status = elf_read(&launch->program, launch->head);
    return status == 0 && launch->program.interpreter ? find_linker(launch) : status;
}

static long load_words(struct launch *launch, char *const *arguments, char *const *environment)
{
    const rlim_t share = current_process()->limits[RLIMIT_STACK].rlim_cur / 4;

    launch->allowed = share < LEAST_ALLOWED  ? LEAST_ALLOWED
                      : share > MOST_ALLOWED ? MOST_ALLOWED
                                             : share;
    launch->allowed -= strlen(launch->path) + 1;
    long status = words_load(&launch->arguments, arguments, &launch->allowed);

    if (status == 0 && !launch->arguments.count)
        status = words_prepend(&launch->arguments, "", &launch->allowed);
    return status < 0 ? status : words_load(&launch->environment, environment, &launch->allowed);
}

static uint64_t movable_base(void)
{
    uint32_t pages = 0;

    if (!(current_process()->personality & ADDR_NO_RANDOMIZE))
        posix_random(&pages, sizeof pages);
    return MOVABLE_BASE + (uint64_t)(pages % RANDOM_PAGES) * PAGE_BYTES;
}

static void set_registers(const struct elf *first, uint64_t stack_pointer)
{
    struct program_state *state = &current_task()->state;

    state->registers = (struct registers){.rip = first->shift + first->header.e_entry,
                                          .cs = state->registers.cs,
                                          .rflags = FIRST_FLAGS,
                                          .rsp = stack_pointer,
                                          .ss = state->registers.ss};
    state->fs_base = 0;
    current_task()->sequences.area = 0;
    linux_reset_vectors(&state->vectors);
}

static long fill_space(struct launch *launch)
{
    struct elf *program = &launch->program, *linker = &launch->linker;
    const rlim_t limit = current_process()->limits[RLIMIT_STACK].rlim_cur;
    const long top =
        space_make_stack(limit < LEAST_STACK ? LEAST_STACK : limit,
                         PROT_READ | PROT_WRITE | (program->runs_code_on_stack ? PROT_EXEC : 0));
    long result = top < 0 ? top : elf_map(program, movable_base());

    if (result == 0 && linker->file)
        result = elf_map(linker, 0);
    if (result < 0 || (result = clocks_map_vdso()) < 0 ||
        (result = fill_first_stack(launch, top, result)) < 0)
        return result;
    space_start_heap(program->shift + program->end);
    set_registers(linker->file ? linker : program, result);
    return 0;
}

static void replace_space(struct space *space)
{
    struct process *process = current_process();
    struct space *former = process->space;

    tally_space();
    process->may_share_space = false;
    current_task()->space = process->space = space;
    space_enter(space);
    space_put(former);
    release_vfork_parent();
}

static void take_on_program(struct launch *launch)
{
    struct task *self = current_task();
    struct process *process = self->process;
    const char *slash = strrchr(launch->path, '/');
    const char *name = slash ? slash + 1 : launch->path;

    if (launch->is_by_descriptor && launch->program.file->name)
        name = launch->program.file->name;
    put_program(process->program);
    process->program = hold_program(launch->program.file);
    process->has_executed = true;
    process->end_signal = SIGCHLD;
    strncpy(process->name, name, sizeof process->name - 1);
    memcpy(self->family.name, process->name, sizeof process->name);
    launch->is_secure = credentials_exec(launch->program.file);
    signals_exec();
    clocks_exec();
}

/* Once it has a space there is no way back, and a failure ends the process. */
static long become(struct launch *launch)
{
    if (process_dooms(current_task()))
        return -EINTR;
    struct space *space = space_create();

    if (!space)
        return -ENOMEM;
    end_siblings();
    replace_space(space);
    take_on_program(launch);
    const long status = fill_space(launch);

    if (status < 0 && !current_process()->is_ending) {
        report("%s cannot be loaded: its memory or its addresses are not to be had", launch->path);
        process_end(current_process(), SIGSEGV);
    }
    posix_close_marked_descriptors();
    return 0;
}

/* The path is looked up in this copy too, so that no sibling can make the two differ. */
static long load_path(struct launch *launch, int at, const char *callers, size_t room,
                      const char **given)
{
    posix_free(launch->path);
    char *path = launch->path = posix_allocate(DESCRIPTOR_PATH_BYTES + room);

    if (!path)
        return -ENOMEM;
    const int prefix = at == AT_FDCWD ? 0
                                      : snprintf(path, DESCRIPTOR_PATH_BYTES, "/dev/fd/%u/",
                                                 (unsigned)at & INT32_MAX);
    const long length = posix_copy_string_in(path + prefix, callers, room);

    *given = path + prefix;
    launch->is_by_descriptor = prefix && length == 0;
    if (launch->is_by_descriptor)
        path[prefix - 1] = '\0';
    else if (length > 0 && **given == '/')
        *given = memmove(path, *given, length + 1);
    return length < 0 ? length : 0;
}

long launch_program(struct launch *launch, int at, const char *callers, char *const *arguments,
                    char *const *environment, int flags)
{
    const char *path = NULL;
    long status = flags & ~(AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW)
                      ? -EINVAL
                      : load_path(launch, at, callers, SHORT_PATH_BYTES, &path);

    if (status == -ENAMETOOLONG)
        status = load_path(launch, at, callers, POSIX_MAX_PATH, &path);
    if (status < 0 || (status = open_program(at, path, flags, &launch->program, launch->head)) < 0)
        return status;
    /* A script's interpreter has to open it again by that path. */
    const bool path_will_last =
        path == launch->path || POSIX_WITH(posix_get_any(at), posix_closes_on_exec(at)) == 0;

    if ((status = load_words(launch, arguments, environment)) < 0 ||
        (status = find_program(launch, path_will_last)) < 0)
        return status;
    return become(launch);
}

void launch_forget(struct launch *launch)
{
    elf_forget(&launch->program);
    elf_forget(&launch->linker);
    posix_free(launch->arguments.text);
    posix_free(launch->environment.text);
    posix_free(launch->path);
}

static long execute(int at, const char *path, char *const *arguments, char *const *environment,
                    int flags)
{
    struct launch launch = {0};
    const long status = launch_program(&launch, at, path, arguments, environment, flags);

    launch_forget(&launch);
    return status;
}

POSIX_CALL(execve, execute(AT_FDCWD, (const char *)a, (char **)b, (char **)c, 0));
POSIX_CALL(execveat, execute((int)a, (const char *)b, (char **)c, (char **)d, (int)e));
