#pragma once

#include <mbedtls/ssl.h>

/* Reads one request, and answers it with a file from /site. */
void http_serve(mbedtls_ssl_context *session);
