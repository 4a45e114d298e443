/* The tenant's back end: cuts streams and datagrams into lines, and hands out their replies. */
#pragma once

#include "lib/tenant/tenant.h"

extern char conversation_buffer[TENANT_BUFFER_BYTES];

/* Conversations and their unread replies will keep within so much memory. */
void conversation_start(size_t bytes);
