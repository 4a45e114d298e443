#include "http.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum {
    BUFFER_BYTES = 8192,
};

static bool send_all(mbedtls_ssl_context *session, const char *bytes, size_t count)
{
    for (int sent; count; bytes += sent, count -= sent) {
        if ((sent = mbedtls_ssl_write(session, (const unsigned char *)bytes, count)) <= 0)
            return false;
    }
    return true;
}

static bool send_head(mbedtls_ssl_context *session, const char *status, const char *type, long size)
{
    char head[256];

    return send_all(session, head,
                    snprintf(head, sizeof head,
                             "HTTP/1.1 %s\r\nContent-Type: %s\r\nContent-Length: %ld\r\n"
                             "Connection: close\r\n\r\n",
                             status, type, size));
}

static void refuse(mbedtls_ssl_context *session, const char *status)
{
    send_head(session, status, "text/plain", 0);
}

static void send_file(mbedtls_ssl_context *session, const char *path)
{
    FILE *file = fopen(path, "rb");
    const char *suffix = strrchr(path, '.');
    const char *type =
        suffix && !strcmp(suffix, ".html") ? "text/html" : "application/octet-stream";
    char bytes[BUFFER_BYTES];
    struct stat status;

    if (!file || fstat(fileno(file), &status) < 0 || !S_ISREG(status.st_mode)) {
        refuse(session, "404 Not Found");
    } else if (send_head(session, "200 OK", type, status.st_size)) {
        while (!feof(file) && !ferror(file) &&
               send_all(session, bytes, fread(bytes, 1, sizeof bytes, file)))
            continue;
    }
    if (file)
        (void)fclose(file);
}

void http_serve(mbedtls_ssl_context *session)
{
    char request[BUFFER_BYTES] = "", target[256], path[sizeof target + 32];

    for (size_t length = 0; !strstr(request, "\r\n\r\n");) {
        const size_t room = sizeof request - 1 - length;
        const int count =
            room ? mbedtls_ssl_read(session, (unsigned char *)request + length, room) : 0;

        if (count <= 0) {
            refuse(session, "400 Bad Request");
            return;
        }
        length += count;
    }
    if (sscanf(request, "GET %255[^ ?]", target) != 1) {
        refuse(session, "501 Not Implemented");
    } else if (target[0] != '/' || strstr(target, "/..")) {
        /* The private key is a file too. */
        refuse(session, "403 Forbidden");
    } else {
        (void)snprintf(path, sizeof path, "/site%s%s", target,
                       target[strlen(target) - 1] == '/' ? "index.html" : "");
        send_file(session, path);
    }
}
