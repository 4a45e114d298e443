/* ELF programs. All that could refuse one is checked before any of it is mapped. */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stddef.h>

struct inode;

enum {
    FILE_HEAD_BYTES = 256,
};

/* All zeros is none. */
struct elf {
    struct inode *file; /* from hold_program */
    Elf64_Ehdr header;
    Elf64_Phdr *segments;
    char *interpreter;   /* its path, or NULL */
    uint64_t start, end; /* of all its pages, before it is moved */
    uint64_t alignment;
    bool runs_code_on_stack;
    const char *flaw; /* what is wrong with it, if it was refused */
    /* Once it is mapped. */
    uint64_t shift, headers_address;
};

/* These take and give up a reference to a file that nobody may write meanwhile. NULL is none. */
struct inode *hold_program(struct inode *file);
void put_program(struct inode *file);

/* Returns how many bytes the file had there. */
size_t read_file_part(struct inode *file, uint64_t offset, void *to, size_t bytes);

/* For one that has its `file`. `head` is that file's start, or zeros. 0, -ENOEXEC or -ENOMEM. */
long elf_read(struct elf *elf, const char head[FILE_HEAD_BYTES]);

/* Into the running task's space. One that can move goes near `wish`, or anywhere if that is 0. */
long elf_map(struct elf *elf, uint64_t wish);

void elf_forget(struct elf *elf);
