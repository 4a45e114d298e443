#include <janus.h>
#include <string.h>

const char *janus_strerror(long status)
{
    switch (status) {
    case JANUS_REVOKED:
        return "Call not granted, or revoked";
    case JANUS_SERVER_DIED:
        return "Server died";
    case JANUS_TOO_DEEP:
        return "Too many nested calls";
    default:
        return status >= 0 ? "No error"
                           : strerror(status > JANUS_TRANSPORT_ERROR_LAST ? (int)-status : -1);
    }
}
