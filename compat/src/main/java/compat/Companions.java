package compat;

import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.redisson.api.RAtomicLong;
import org.redisson.api.RBoundedBlockingQueue;
import org.redisson.api.RLock;
import org.redisson.api.RedissonClient;

/** The calls of {@link Peer} on a lock and on a bounded queue. The first word names the method. */
@SuppressWarnings("deprecation") // Redisson deprecates its bounded queue.
final class Companions {
  private Companions() {}

  static Object lockCall(RedissonClient redisson, String name, List<String> words) throws Exception {
    RLock lock = redisson.getLock(name);
    switch (words.get(0)) {
      case "lock" -> lock.lock();
      case "unlock" -> lock.unlock();
      case "tryLock" -> {
        return lock.tryLock();
      }
      case "forceUnlock" -> {
        return lock.forceUnlock();
      }
      case "raise" -> raise(lock, redisson.getAtomicLong(words.get(1)), Integer.parseInt(words.get(2)));
      default -> throw new IllegalArgumentException(words.get(0));
    }
    return "ok";
  }

  /** Reads and writes in two calls, so that a count is lost unless the lock excludes others. */
  private static void raise(RLock lock, RAtomicLong counter, int times) throws InterruptedException {
    for (int done = 0; done < times; done++) {
      lock.lock();
      long count = counter.get();
      Thread.sleep(1);
      counter.set(count + 1);
      lock.unlock();
      Thread.sleep(1);
    }
  }

  /** Puts and takes until the process ends. */
  private static Object churn(RBoundedBlockingQueue<String> queue) throws InterruptedException {
    while (true) {
      queue.put("value");
      queue.take();
    }
  }

  static Object boundedCall(RedissonClient redisson, String name, List<String> words) throws Exception {
    RBoundedBlockingQueue<String> queue = redisson.getBoundedBlockingQueue(name);
    return switch (words.get(0)) {
      case "trySetCapacity" -> queue.trySetCapacity(Integer.parseInt(words.get(1)));
      case "remainingCapacity" -> queue.remainingCapacity();
      case "offer" -> queue.offer(words.get(1));
      case "put" -> {
        for (String value : words.subList(1, words.size())) {
          queue.put(value);
        }
        yield "ok";
      }
      case "churn" -> {
        for (int thread = 0; thread < 4; thread++) {
          new Thread(new FutureTask<>(() -> churn(queue))).start();
        }
        yield "ok";
      }
      case "take" -> queue.poll(60, TimeUnit.SECONDS);
      default -> throw new IllegalArgumentException(words.get(0));
    };
  }
}
