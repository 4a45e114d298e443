/* What Unix sockets need of the file system. Paths are in the layer's memory. */
#pragma once

#include <stdint.h>

/* As mknod, so -EEXIST if the name is taken. No other node ever has that identity. */
long posix_create_socket_file(const char *path, uint64_t *identity);

/* It needs the right to write. -ECONNREFUSED if the file is no socket. */
long posix_find_socket_file(const char *path, uint64_t *identity);
