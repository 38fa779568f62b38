package compat;

import java.util.concurrent.TimeUnit;
import org.redisson.api.RBlockingQueue;
import org.redisson.api.RDelayedQueue;
import org.redisson.api.RedissonClient;

/** The Java half of scripts/demo. Each order carries the time at which it is due. */
@SuppressWarnings("deprecation") // Redisson deprecates its delayed queue.
public final class Demo {
  private Demo() {}

  public static void main(String[] args) throws Exception {
    RedissonClient redisson = Connect.to(args[0], "default");
    RBlockingQueue<String> ready = redisson.getBlockingQueue("orders");
    RDelayedQueue<String> delayed = redisson.getDelayedQueue(ready);
    // The first call of a JVM is slow, and would pass for lateness.
    delayed.contains("");

    if (args[1].equals("offer")) {
      for (int order = 1; order <= 3; order++) {
        long delay = 1000 + 500L * (3 - order);
        long due = System.currentTimeMillis() + delay;
        delayed.offer("order-" + order + "@" + due, delay, TimeUnit.MILLISECONDS);
        System.out.println("  Java offered order-" + order + ", due in " + delay + " ms");
      }
    } else {
      System.out.println("  Java is waiting");
      for (int taken = 0; taken < 3; taken++) {
        String[] order = ready.poll(30, TimeUnit.SECONDS).split("@");
        long late = System.currentTimeMillis() - Long.parseLong(order[1]);
        System.out.println("  Java took " + order[0] + ", " + late + " ms late");
      }
    }
    Runtime.getRuntime().halt(0);
  }
}
