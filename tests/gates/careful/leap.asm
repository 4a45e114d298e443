%include "tests/gates/puppet/leap.asm"
