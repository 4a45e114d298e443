/* Terminals by number and name: /dev/ptmx, /dev/pts and /dev/tty. */
#include <errno.h>
#include <stdio.h>

#include "lib/linux/files.h"
#include "lib/linux/instance.h"
#include "lib/linux/reports.h"
#include "lib/posix/core/process.h"
#include "lib/posix/files/open_file.h"
#include "terminal.h"

enum {
    MAX_TERMINALS = 4096,
    DEVICE_MASTERS = 0x502,
    SLAVES_MAJOR = 136,
    TTY_GROUP = 5,
};

#define SLAVE_DEVICE(number) (SLAVES_MAJOR << 8 | ((number)&0xff) | ((dev_t)(number) & ~0xff) << 12)

static const struct terminal_modes FIRST_MODES = {
    .input = ICRNL | IXON,
    .output = OPOST | ONLCR,
    .control = B38400 | CS8 | CREAD,
    .local = ISIG | ICANON | ECHO | ECHOE | ECHOK | ECHOCTL | ECHOKE | IEXTEN,
    .characters = {[VINTR] = 'C' ^ 0x40,
                   [VQUIT] = '\\' ^ 0x40,
                   [VERASE] = '?' ^ 0x40,
                   [VKILL] = 'U' ^ 0x40,
                   [VEOF] = 'D' ^ 0x40,
                   [VMIN] = 1,
                   [VSTART] = 'Q' ^ 0x40,
                   [VSTOP] = 'S' ^ 0x40,
                   [VSUSP] = 'Z' ^ 0x40,
                   [VREPRINT] = 'R' ^ 0x40,
                   [VDISCARD] = 'O' ^ 0x40,
                   [VWERASE] = 'W' ^ 0x40,
                   [VLNEXT] = 'V' ^ 0x40},
};

static struct terminal *terminals; /* in the order of their numbers */
static struct inode *masters_node;

dev_t terminals_device(const struct terminal *terminal)
{
    return SLAVE_DEVICE(terminal->number);
}

/* Gives a reference, or NULL without memory. */
static struct inode *plant(const char *path, mode_t mode, dev_t device, enum file_system system)
{
    struct inode *node = posix_new_inode(mode, NULL);

    if (!node)
        return NULL;
    node->user = node->group = 0;
    node->system = system;
    if (S_ISCHR(mode))
        node->device = device;
    if (posix_plant(path, posix_hold_inode(node)) == 0)
        return node;
    posix_put_inode(node);
    return NULL;
}

static long give_name(struct terminal *terminal)
{
    char path[sizeof "/dev/pts/4294967295"];

    snprintf(path, sizeof path, "/dev/pts/%u", terminal->number);
    terminal->node = plant(path, S_IFCHR | 0620, terminals_device(terminal), SYSTEM_TERMINALS);
    if (!terminal->node)
        return -ENOMEM;
    terminal->node->user = posix_current()->user;
    terminal->node->group = TTY_GROUP;
    return 0;
}

void terminal_remove_name(struct terminal *terminal)
{
    if (terminal->node)
        posix_uproot(terminal->node);
}

void terminal_free(struct terminal *terminal)
{
    struct terminal **link = &terminals;

    while (*link != terminal)
        link = &(*link)->next;
    *link = terminal->next;
    posix_put_inode(terminal->node);
    posix_free(terminal);
}

static long open_master(struct inode *node, int flags, struct description **opened)
{
    struct terminal **link = &terminals;
    uint32_t number = 0;

    for (; *link && (*link)->number == number; link = &(*link)->next)
        number++;
    if (number == MAX_TERMINALS)
        return -ENOSPC;
    struct terminal *terminal = posix_allocate(sizeof *terminal);

    if (!terminal)
        return -ENOMEM;
    terminal->number = number;
    terminal->modes = FIRST_MODES;
    terminal->is_locked = true;
    terminal->next = *link;
    *link = terminal;
    if (give_name(terminal) == 0 &&
        (*opened = terminal_new_side(terminal, node, flags & POSIX_LASTING_FLAGS)))
        return 0;
    terminal_remove_name(terminal);
    terminal_free(terminal);
    return -ENOMEM;
}

long terminal_open_slave(struct terminal *terminal, struct inode *node, int flags,
                         struct description **opened)
{
    if (terminal->is_locked)
        return -EIO;
    if (terminal->is_exclusive[false] && !posix_is_privileged())
        return -EBUSY;
    *opened = terminal_new_side(terminal, node, flags & POSIX_LASTING_FLAGS);
    if (!*opened)
        return -ENOMEM;
    if (!(flags & (O_NOCTTY | O_WRONLY)))
        terminal_offer_control(terminal);
    return 0;
}

/* A node that outlives its terminal, or that mknod has made, opens none. */
static long open_numbered(struct inode *node, int flags, struct description **opened)
{
    for (struct terminal *each = terminals; each; each = each->next)
        if (each->node == node && each->master)
            return terminal_open_slave(each, node, flags, opened);
    return -EIO;
}

static long open_own(struct inode *node, int flags, struct description **opened)
{
    struct terminal *terminal = terminal_of_caller();

    return terminal ? terminal_open_slave(terminal, node, flags, opened) : -ENXIO;
}

long terminals_open_first(const struct terminal_modes *modes, struct description **master,
                          struct description **slave)
{
    long status = open_master(masters_node, O_RDWR, master);

    if (status < 0)
        return status;
    struct terminal *terminal = side_of(*master)->terminal;

    terminal->modes = modes ? *modes : FIRST_MODES;
    terminal->is_locked = false;
    status = terminal_open_slave(terminal, terminal->node, O_RDWR, slave);
    if (status < 0)
        posix_put(*master);
    return status;
}

void terminals_begin(void)
{
    static struct driver drivers[] = {
        {.first = DEVICE_TTY, .last = DEVICE_TTY, .open = open_own},
        {.first = DEVICE_MASTERS, .last = DEVICE_MASTERS, .open = open_master},
        {.first = SLAVE_DEVICE(0), .last = SLAVE_DEVICE(0xff), .open = open_numbered},
        {.first = SLAVE_DEVICE(0x100),
         .last = SLAVE_DEVICE(MAX_TERMINALS - 1),
         .open = open_numbered},
    };

    for (size_t i = 0; i < sizeof drivers / sizeof *drivers; i++)
        linux_add_driver(&drivers[i]);
    if (!plant("/dev/pts", S_IFDIR | 0755, 0, SYSTEM_TERMINALS) ||
        !plant("/dev/pts/ptmx", S_IFCHR | 0666, DEVICE_MASTERS, SYSTEM_TERMINALS) ||
        !(masters_node = plant("/dev/ptmx", S_IFCHR | 0666, DEVICE_MASTERS, SYSTEM_FILES)))
        report_fatal("there is no memory for /dev/pts");
}
