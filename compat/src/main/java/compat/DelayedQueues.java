package compat;

import org.redisson.api.RDelayedQueue;
import org.redisson.api.RQueue;
import org.redisson.api.RedissonClient;
import org.redisson.client.RedisTimeoutException;

/** Opens delayed queues for the tests' Java programs. */
@SuppressWarnings("deprecation") // Redisson deprecates the very queue that is under test.
public final class DelayedQueues {
  private DelayedQueues() {}

  /**
   * Redisson subscribes twice in a row here. In 3.52 its AsyncSemaphore can miss the second subscriber while
   * the first one releases it, and that call then times out. A second try wakes the semaphore.
   */
  public static <V> RDelayedQueue<V> open(RedissonClient redisson, RQueue<V> ready) {
    try {
      return redisson.getDelayedQueue(ready);
    } catch (RedisTimeoutException timeout) {
      if (!timeout.getMessage().contains("subscription lock")) throw timeout;
      return redisson.getDelayedQueue(ready);
    }
  }
}
