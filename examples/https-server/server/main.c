/* An HTTPS server on Mbed TLS 2.28 or 3.6. Each of its threads serves one client at a time. */
#include <err.h>
#include <mbedtls/ctr_drbg.h>
#include <mbedtls/entropy.h>
#include <mbedtls/error.h>
#include <mbedtls/net_sockets.h>
#include <mbedtls/version.h>
#include <psa/crypto.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "http.h"

enum {
    THREADS = 16,
    PATIENCE_SECONDS = 10,
};

static mbedtls_ssl_config config;
static mbedtls_net_context listener;

static void require(int status, const char *what)
{
    char cause[200];

    if (status == 0)
        return;
    mbedtls_strerror(status, cause, sizeof cause);
    errx(1, "cannot %s: %s", what, cause);
}

static void configure(void)
{
    static mbedtls_entropy_context entropy;
    static mbedtls_ctr_drbg_context generator;
    static mbedtls_x509_crt certificate;
    static mbedtls_pk_context key;

    mbedtls_entropy_init(&entropy);
    mbedtls_ctr_drbg_init(&generator);
    mbedtls_x509_crt_init(&certificate);
    mbedtls_pk_init(&key);
    mbedtls_ssl_config_init(&config);
    require(psa_crypto_init(), "start the library");
    require(mbedtls_ctr_drbg_seed(&generator, mbedtls_entropy_func, &entropy, NULL, 0),
            "seed the generator");
    require(mbedtls_x509_crt_parse_file(&certificate, "/tls/certificate.pem"),
            "read tls/certificate.pem, which the README shows how to make");
    require(mbedtls_ssl_config_defaults(&config, MBEDTLS_SSL_IS_SERVER,
                                        MBEDTLS_SSL_TRANSPORT_STREAM, MBEDTLS_SSL_PRESET_DEFAULT),
            "configure TLS");
#if MBEDTLS_VERSION_MAJOR < 3
    require(mbedtls_pk_parse_keyfile(&key, "/tls/key.pem", NULL), "read tls/key.pem");
    mbedtls_ssl_conf_min_version(&config, MBEDTLS_SSL_MAJOR_VERSION_3, MBEDTLS_SSL_MINOR_VERSION_3);
#else
    require(
        mbedtls_pk_parse_keyfile(&key, "/tls/key.pem", NULL, mbedtls_ctr_drbg_random, &generator),
        "read tls/key.pem");
#endif
    mbedtls_ssl_conf_rng(&config, mbedtls_ctr_drbg_random, &generator);
    require(mbedtls_ssl_conf_own_cert(&config, &certificate, &key), "use the certificate");
}

static void converse(mbedtls_net_context *client)
{
    const struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    mbedtls_ssl_context session;

    setsockopt(client->fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(client->fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    mbedtls_ssl_init(&session);
    mbedtls_ssl_set_bio(&session, client, mbedtls_net_send, mbedtls_net_recv, NULL);
    if (mbedtls_ssl_setup(&session, &config) == 0 && mbedtls_ssl_handshake(&session) == 0) {
        http_serve(&session);
        mbedtls_ssl_close_notify(&session);
    }
    mbedtls_ssl_free(&session);
}

static void *serve(void *unused)
{
    for (;;) {
        mbedtls_net_context client;

        mbedtls_net_init(&client);
        if (mbedtls_net_accept(&listener, &client, NULL, 0, NULL) == 0)
            converse(&client);
        else
            sleep(1);
        mbedtls_net_free(&client);
    }
    return unused;
}

int main(void)
{
    (void)signal(SIGPIPE, SIG_IGN);
    configure();
    require(mbedtls_net_bind(&listener, "0.0.0.0", "443", MBEDTLS_NET_PROTO_TCP), "listen");
    /* Mbed TLS lets only ten clients wait, and the rest would have to try again and again. */
    if (listen(listener.fd, SOMAXCONN) < 0)
        err(1, "cannot listen");
    for (int i = 1; i < THREADS; i++) {
        pthread_t thread;

        if (pthread_create(&thread, NULL, serve, NULL) != 0)
            errx(1, "cannot start a thread");
    }
    puts("serving /site on port 443");
    serve(NULL);
}
