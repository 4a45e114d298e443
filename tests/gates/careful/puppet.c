#include "tests/gates/puppet/puppet.c"
#include "tests/gates/puppet/report.c"
