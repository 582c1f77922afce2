// Linked into the tests that .ci/threads sanitizes. The last owner of an `Arc` acquires with a fence, which
// ThreadSanitizer cannot see, so this tells it of the same order.

#include <stdint.h>

void __tsan_acquire(void *address);
int64_t __real___tsan_atomic64_fetch_sub(void *count, int64_t amount, int order);

int64_t __wrap___tsan_atomic64_fetch_sub(void *count, int64_t amount, int order) {
  int64_t before = __real___tsan_atomic64_fetch_sub(count, amount, order);
  if (before == 1 && order == __ATOMIC_RELEASE) __tsan_acquire(count);
  return before;
}
