/* memcached's own header has no include guard. After an import, later includes skip it. */
#pragma once

#pragma GCC system_header
#import <memcached.h>
