/*
 * glibc's names for functions with 64-bit offsets, such as open64, which musl 1.2.5 no longer has.
 * Each is a weak jump in a section of its own, so that a program keeps only those that it uses.
 */
#define PLAIN_NAMES                                                                                \
    "__fxstat, __fxstatat, __lxstat, __xstat, alphasort, creat, fallocate, fgetpos, fopen, "       \
    "freopen, fseeko, fsetpos, fstat, fstatat, fstatfs, fstatvfs, ftello, ftruncate, ftw, "        \
    "getdents, getrlimit, glob, globfree, lockf, lseek, lstat, mkostemp, mkostemps, mkstemp, "     \
    "mkstemps, mmap, nftw, open, openat, posix_fadvise, posix_fallocate, pread, preadv, "          \
    "prlimit, pwrite, pwritev, readdir, scandir, sendfile, setrlimit, stat, statfs, statvfs, "     \
    "tmpfile, truncate, versionsort "

__asm__(".macro jump from, to\n"
        "    .pushsection .text.\\from, \"ax\"\n"
        "    .weak \\from\n"
        "    .type \\from, @function\n"
        "\\from: jmp \\to\n"
        "    .size \\from, . - \\from\n"
        "    .popsection\n"
        ".endm\n"
        ".irp name, " PLAIN_NAMES "\n"
        "    jump \\name\\()64, \\name\n"
        ".endr\n"
        "jump readdir64_r, readdir_r\n");
