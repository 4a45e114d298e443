/* Descriptors that give the signals of whoever reads them. */
#pragma once

/* That signal has been queued for somebody. */
void signalfd_announce(int signal);
