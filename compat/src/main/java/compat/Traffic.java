package compat;

import com.shop.Order;
import java.util.Date;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.redisson.api.RBlockingQueue;
import org.redisson.api.RDelayedQueue;
import org.redisson.api.RedissonClient;

/** The Java half of scripts/demo --dashboard: a shop that offers until its stdin closes. */
@SuppressWarnings("deprecation") // Redisson deprecates its delayed queue.
public final class Traffic {
  private static final Random RANDOM = new Random(1);
  private static final String[] NOTES = {"leave at the door", "ring twice", "a birthday present", "call first"};

  private Traffic() {}

  public static void main(String[] args) throws Exception {
    RedissonClient redisson = Connect.to(args[0], "default");
    RBlockingQueue<Order> ready = redisson.getBlockingQueue("unpaid-orders");
    RDelayedQueue<Order> unpaid = redisson.getDelayedQueue(ready);
    RDelayedQueue<String> callbacks = redisson.getDelayedQueue(redisson.getBlockingQueue("payment-callbacks"));
    RDelayedQueue<String> reminders = redisson.getDelayedQueue(redisson.getBlockingQueue("reminders"));
    new Thread(Traffic::exitWithParent).start();

    long number = 0;
    while (number < 4000) {
      unpaid.offer(order(++number), (long) Math.abs(1200 + 700 * RANDOM.nextGaussian()), TimeUnit.SECONDS);
    }
    for (long payment = 1; ; payment++) {
      for (int burst = RANDOM.nextInt(4); burst > 0; burst--) {
        unpaid.offer(order(++number), 30, TimeUnit.MINUTES);
      }
      callbacks.offer("payment-" + payment, RANDOM.nextInt(5000), TimeUnit.MILLISECONDS);
      // Nobody consumes these, which gives the doctor something to find.
      reminders.offer("customer-" + RANDOM.nextInt(900), RANDOM.nextInt(30), TimeUnit.SECONDS);
      ready.poll(10);
      Thread.sleep(200);
    }
  }

  private static Order order(long number) {
    Order order = Order.sample(1_874_000_000_000_000_000L + number);
    order.number = "SO-" + (100_000 + number);
    order.customerId = 5000L + RANDOM.nextInt(900);
    order.quantity = 1 + RANDOM.nextInt(5);
    order.price = (500 + RANDOM.nextInt(20_000)) / 100.0;
    order.gift = RANDOM.nextInt(5) == 0;
    order.createdAt = new Date();
    order.note = NOTES[RANDOM.nextInt(NOTES.length)];
    return order;
  }

  private static void exitWithParent() {
    try {
      System.in.readAllBytes();
    } catch (java.io.IOException closed) {
      // That means the same as the end of the input.
    }
    Runtime.getRuntime().halt(0);
  }
}
