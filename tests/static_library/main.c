// Calls the function of lib.rs that ENTRY names. With EARLY, it first does so too soon, as a C++ global's constructor
// might, which must fail and do no lasting harm.

#include <stdlib.h>

int ENTRY(void);

#ifdef EARLY
__attribute__((constructor)) static void call_early(void) {
  if (ENTRY() == 0) exit(2);
}
#endif

int main(void) { return ENTRY(); }
