/* What all the models share. -DWITHOUT names one safeguard to take out. */

#if !defined(WITHOUT) && !defined(AT_RUN_TIME)
#define WITHOUT nothing
#endif
#ifdef AT_RUN_TIME
/* One verifier for all mutants: the safeguard's number comes from the environment. */
hidden byte without;
#define WITHOUT without
#define CHOOSE_MUTANT c_code { without = atoi(getenv("WITHOUT")); }
#else
#define CHOOSE_MUTANT skip
#endif
#define KEPT(safeguard) (WITHOUT != safeguard)

/* Each rule is a variable, so that Spin names the one that was broken. */
#define REQUIRE(rule, condition) rule = (condition); assert(rule)
