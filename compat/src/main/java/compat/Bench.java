package compat;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import org.redisson.api.RBlockingQueue;
import org.redisson.api.RDelayedQueue;
import org.redisson.api.RedissonClient;
import org.redisson.client.RedisTimeoutException;

/** Redisson's side of the benchmark. It speaks the protocol of bench/src/peer.rs. */
@SuppressWarnings("deprecation") // Redisson deprecates the very queue that is measured.
public final class Bench {
  private static final int PRODUCERS = 16;
  /** As in bench/src/value.rs. */
  private static final int FIRST_ORDER = 100_000_000;
  private static final long HOUR_IN_NANOS = 3_600_000_000_000L;

  private final RedissonClient redisson;
  private final Map<String, RDelayedQueue<String>> open = new HashMap<>();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private Future<long[]> listener;
  private Future<?> feeder = CompletableFuture.completedFuture(null);
  private volatile boolean isFeeding;

  private Bench(RedissonClient redisson) {
    this.redisson = redisson;
  }

  public static void main(String[] args) throws Exception {
    Bench bench = new Bench(Connect.to(args[0], "default"));
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    try {
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        String[] words = line.split(" ");
        int[] numbers = Arrays.stream(words).skip(2).mapToInt(Integer::parseInt).toArray();
        System.out.println(bench.call(words[0], words[1], numbers));
      }
    } catch (Exception failure) {
      failure.printStackTrace();
    }
    Runtime.getRuntime().halt(0);
  }

  private RDelayedQueue<String> delayed(String name) {
    return open.computeIfAbsent(name, key -> redisson.getDelayedQueue(redisson.getBlockingQueue(key)));
  }

  private String call(String verb, String name, int[] n) throws Exception {
    RBlockingQueue<String> ready = redisson.getBlockingQueue(name);
    long started = System.nanoTime();
    switch (verb) {
      case "open" -> delayed(name);
      case "close" -> {
        isFeeding = false;
        feeder.get();
        open.values().forEach(RDelayedQueue::destroy);
        open.clear();
      }
      case "offer" -> offer(delayed(name), n[0], n[1]);
      case "take" -> take(ready, n[0], n[1]);
      case "cancel", "miss" -> cancel(delayed(name), n[0], n[1], n[2], verb.equals("cancel"));
      case "feed" -> feed(delayed(name), n[0], n[1], n[2]);
      case "pay" -> {
        return String.valueOf(pay(delayed(name), n[0], n[1]));
      }
      case "produce" -> produce(delayed(name), n[0], n[1], n[2]);
      case "listen" -> {
        delayed(name);
        listener = threads.submit(() -> take(ready, n[0], n[1]));
      }
      case "join" -> {
        long[] late = listener.get();
        Arrays.sort(late);
        return late[(late.length - 1) * 99 / 100] / 1e3 + " " + late[0] / 1e3;
      }
      default -> throw new IllegalArgumentException(verb);
    }
    return String.valueOf((System.nanoTime() - started) / 1e9);
  }

  /** 100 bytes under Kryo5. */
  private static String value(int number, long due) {
    String start = number + " " + due + " ";
    return start + "x".repeat(97 - start.length());
  }

  private static void offer(RDelayedQueue<String> queue, int count, int tasks) throws Exception {
    if (tasks == 1) {
      for (int number = 0; number < count; number++) {
        queue.offer(value(number, 0), 1, TimeUnit.HOURS);
      }
      return;
    }
    // Chains of asynchronous calls spare Redisson the cost of a thread for each task.
    AtomicInteger next = new AtomicInteger();
    CompletableFuture<?>[] chains = new CompletableFuture<?>[tasks];
    Arrays.setAll(chains, task -> chain(queue, next, count, new CompletableFuture<>()));
    CompletableFuture.allOf(chains).get();
  }

  private static CompletableFuture<Void> chain(
      RDelayedQueue<String> queue, AtomicInteger next, int count, CompletableFuture<Void> done) {
    int number = next.getAndIncrement();
    if (number >= count) {
      done.complete(null);
      return done;
    }
    queue.offerAsync(value(number, 0), 1, TimeUnit.HOURS).whenComplete((reply, failure) -> {
      if (failure == null) {
        chain(queue, next, count, done);
      } else {
        done.completeExceptionally(failure);
      }
    });
    return done;
  }

  private void produce(RDelayedQueue<String> queue, int count, int rate, int delay) throws Exception {
    long started = System.nanoTime();
    inThreads(count, number -> {
      waitUntil(started + number * 1_000_000_000L / rate);
      queue.offer(value(number, System.currentTimeMillis() + delay), delay, TimeUnit.MILLISECONDS);
    });
  }

  /** Offers the timeouts of orders in the background, until all are offered or the queues are closed. */
  private void feed(RDelayedQueue<String> queue, int count, int perHour, int delaySeconds) {
    long started = System.nanoTime();
    isFeeding = true;
    feeder = threads.submit(() -> {
      inThreads(count, turn -> {
        if (isFeeding) {
          waitUntil(started + turn * (HOUR_IN_NANOS / perHour));
          try {
            queue.offer(value(FIRST_ORDER + turn, 0), delaySeconds, TimeUnit.SECONDS);
          } catch (RedisTimeoutException timeout) {
            // Redisson's own transfer can block Redis for that long.
            System.err.print("(an offer timed out) ");
          }
        }
      });
      return null;
    });
  }

  private static void cancel(RDelayedQueue<String> queue, int first, int span, int count, boolean arePending) {
    for (int turn = 0; turn < count; turn++) {
      // So few calls have to be spread evenly, to stand for the whole span.
      int number = first + (int) ((turn + 0.5) * span / count);
      if (queue.remove(value(number, 0)) != arePending) {
        throw new IllegalStateException("a wrong answer for order " + number);
      }
    }
  }

  /**
   * Cancels nine in ten of the orders that `feed` offers. Returns the p99 of how late, in milliseconds.
   * One thread keeps Redis busy. More would only make the other calls time out.
   */
  private static double pay(RDelayedQueue<String> queue, int count, int perHour) {
    long firstPayment = System.nanoTime() + 1_000_000_000L;
    double[] late = new double[count];
    for (int turn = 0; turn < count; turn++) {
      if (turn % 10 != 9) {
        long time = firstPayment + turn * (HOUR_IN_NANOS / perHour);
        waitUntil(time);
        boolean wasPending = queue.remove(value(FIRST_ORDER + turn, 0));
        late[turn] = wasPending ? (System.nanoTime() - time) / 1e6 : Double.MAX_VALUE;
      }
    }
    Arrays.sort(late);
    return late[(count * 99 + 99) / 100 - 1];
  }

  private static void waitUntil(long nanoTime) {
    while (System.nanoTime() < nanoTime) {
      LockSupport.parkNanos(nanoTime - System.nanoTime());
    }
  }

  /** Calls `act` once for each number below `count`. */
  private void inThreads(int count, IntConsumer act) throws Exception {
    AtomicInteger next = new AtomicInteger();
    Callable<Void> thread = () -> {
      for (int number = next.getAndIncrement(); number < count; number = next.getAndIncrement()) {
        act.accept(number);
      }
      return null;
    };
    for (Future<Void> outcome : threads.invokeAll(Collections.nCopies(PRODUCERS, thread))) {
      outcome.get();
    }
  }

  /** Returns how late each value was, in microseconds. */
  private static long[] take(RBlockingQueue<String> queue, int count, int most) throws Exception {
    long[] late = new long[count];
    BitSet seen = new BitSet(count);
    for (int taken = 0; taken < count; ) {
      List<String> values = most > 1 ? queue.poll(Math.min(most, count - taken)) : List.of();
      if (values.isEmpty()) {
        values = List.of(queue.take());
      }
      Instant now = Instant.now();
      for (String value : values) {
        String[] parts = value.split(" ");
        int number = Integer.parseInt(parts[0]);
        if (number >= count || seen.get(number)) {
          throw new IllegalStateException("value " + number + " is unknown, or came twice");
        }
        seen.set(number);
        late[taken++] = now.getEpochSecond() * 1_000_000 + now.getNano() / 1000 - Long.parseLong(parts[1]) * 1000;
      }
    }
    return late;
  }
}
