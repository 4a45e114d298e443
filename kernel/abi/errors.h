/* Statuses that come from the kernel. They lie below every negated errno value. */
#pragma once

/* Transport errors: a call that did not get its server's answer. */
enum {
    JANUS_TRANSPORT_ERROR_FIRST = -0x1fff,
    JANUS_REVOKED = -0x1003,     /* no capability for this call; it did not happen */
    JANUS_SERVER_DIED = -0x1002, /* the server is gone; the outcome is unknown */
    JANUS_TOO_DEEP = -0x1001,    /* too many nested calls; it did not happen */
    JANUS_TRANSPORT_ERROR_LAST = -0x1000,
};
