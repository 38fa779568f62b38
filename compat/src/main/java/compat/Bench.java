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
import org.redisson.api.RBlockingQueue;
import org.redisson.api.RDelayedQueue;
import org.redisson.api.RedissonClient;

/** Redisson's side of the benchmark. It speaks the protocol of bench/src/peer.rs. */
@SuppressWarnings("deprecation") // Redisson deprecates the very queue that is measured.
public final class Bench {
  private static final int PRODUCERS = 16;

  private final RedissonClient redisson;
  private final Map<String, RDelayedQueue<String>> open = new HashMap<>();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private Future<long[]> listener;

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
        open.values().forEach(RDelayedQueue::destroy);
        open.clear();
      }
      case "offer" -> offer(delayed(name), n[0], n[1]);
      case "take" -> take(ready, n[0], n[1]);
      case "remove" -> delayed(name).remove("missing");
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
    AtomicInteger next = new AtomicInteger();
    long started = System.nanoTime();
    Callable<Void> producer = () -> {
      for (int number = next.getAndIncrement(); number < count; number = next.getAndIncrement()) {
        LockSupport.parkNanos(started + number * 1_000_000_000L / rate - System.nanoTime());
        queue.offer(value(number, System.currentTimeMillis() + delay), delay, TimeUnit.MILLISECONDS);
      }
      return null;
    };
    for (Future<Void> outcome : threads.invokeAll(Collections.nCopies(PRODUCERS, producer))) {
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
