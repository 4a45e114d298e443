"""The fourth stage: packs the kernel, the programs and the plan into what a machine boots."""
