/* A node without servers: every walk ends here. */
#define IS_GROUND
#include "../node/node.c"
