/* Debian's build makes this header, for the path of modules in C. */
#pragma once

#define DEB_HOST_MULTIARCH "x86_64-janus"
