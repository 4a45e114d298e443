#include "components/aggregating-tenant/aggregate.c"
#include "components/aggregating-tenant/lookup.c"
