package compat;

import com.shop.Order;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.redisson.api.RBlockingQueue;
import org.redisson.api.RDelayedQueue;
import org.redisson.api.RedissonClient;

/**
 * A Java service that tests drive: one call a line on stdin, as tab-separated verb, queue and
 * arguments, and one reply a line on stdout. It exits when stdin closes.
 */
@SuppressWarnings("deprecation") // Redisson deprecates the very queue that is under test.
public final class Peer {
  private final RedissonClient redisson;
  private final Map<String, RDelayedQueue<String>> open = new HashMap<>();
  private final Map<String, Background> background = new HashMap<>();

  private record Background(AtomicBoolean stop, FutureTask<Object> result) {}

  private Peer(RedissonClient redisson) {
    this.redisson = redisson;
  }

  public static void main(String[] args) throws Exception {
    Peer peer = new Peer(Connect.to(args[0], args[1]));
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    PrintStream out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    out.println("ready");
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      try {
        Object reply = peer.call(line.split("\t", -1));
        out.println(reply instanceof Collection<?> all ? join(all) : reply);
      } catch (Exception failure) {
        out.println("error: " + failure.toString().replace('\n', ' '));
      }
    }
    Runtime.getRuntime().halt(0);
  }

  private static String join(Collection<?> values) {
    return String.join("\t", values.stream().map(String::valueOf).toList());
  }

  /** Opening the delayed queue is what starts Java's transfer task. */
  private RDelayedQueue<String> delayed(String name) {
    return open.computeIfAbsent(name, key -> DelayedQueues.open(redisson, redisson.getBlockingQueue(key)));
  }

  private Object call(String[] words) throws Exception {
    String name = words[1];
    RBlockingQueue<String> ready = redisson.getBlockingQueue(name);
    List<String> rest = List.of(words).subList(2, words.length);
    switch (words[0]) {
      case "open" -> delayed(name);
      // The handle goes on working, but its transfer task stops.
      case "mute" -> delayed(name).destroy();
      case "transfer" -> transfer(ready, Integer.parseInt(words[2]));
      case "offer" -> delayed(name).offer(words[2], Long.parseLong(words[3]), TimeUnit.MILLISECONDS);
      case "take" -> {
        return ready.poll(rest.isEmpty() ? 60 : Integer.parseInt(rest.get(0)), TimeUnit.SECONDS);
      }
      case "shard" -> {
        return Math.floorMod(name.hashCode(), Integer.parseInt(words[2]));
      }
      case "produce" -> produce(name, words[2], rest.stream().skip(1).map(Integer::valueOf).toList());
      case "consume" -> consume(name, ready, Integer.parseInt(words[2]));
      case "stop" -> {
        Background job = background.remove(words[2] + name);
        job.stop().set(true);
        return job.result().get();
      }
      case "join" -> {
        return background.remove(words[2] + name).result().get();
      }
      case "ready" -> {
        return queueCall(ready, words[2], rest.subList(1, rest.size()));
      }
      case "delayed" -> {
        return queueCall(delayed(name), words[2], rest.subList(1, rest.size()));
      }
      case "offerOrder" ->
          DelayedQueues.open(redisson, redisson.<Order>getBlockingQueue(name))
              .offer(order(Long.parseLong(words[2]), words[3]), Long.parseLong(words[4]), TimeUnit.MILLISECONDS);
      case "takeOrder" -> {
        return redisson.<Order>getBlockingQueue(name).poll(60, TimeUnit.SECONDS).id;
      }
      case "lock" -> {
        return Companions.lockCall(redisson, name, rest);
      }
      case "bounded" -> {
        return Companions.boundedCall(redisson, name, rest);
      }
      default -> throw new IllegalArgumentException(words[0]);
    }
    return "ok";
  }

  private static Order order(long id, String note) {
    Order order = Order.sample(id);
    order.note = note;
    return order;
  }

  /** Runs a transfer task for a muted queue, until so many values are ready. */
  private void transfer(RBlockingQueue<String> ready, int count) throws InterruptedException {
    RDelayedQueue<String> queue = DelayedQueues.open(redisson, ready);
    while (ready.size() < count) {
      Thread.sleep(1);
    }
    queue.destroy();
  }

  private static Object queueCall(Queue<String> queue, String method, List<String> values) {
    return switch (method) {
      case "size" -> queue.size();
      case "peek" -> queue.peek();
      case "poll" -> queue.poll();
      case "all" -> List.of(queue.toArray());
      case "addAll" -> queue.addAll(values);
      case "contains" -> queue.contains(values.get(0));
      case "remove" -> queue.remove(values.get(0));
      case "removeAll" -> queue.removeAll(values);
      case "retainAll" -> queue.retainAll(values);
      default -> throw new IllegalArgumentException(method);
    };
  }

  /**
   * Offers prefix0, prefix1 and so on. The numbers are the count, the longest of the random delays
   * and, optionally, a pause between offers. Its result is how many it offered.
   */
  private void produce(String name, String prefix, List<Integer> numbers) {
    int count = numbers.get(0);
    int longestDelay = numbers.get(1);
    int pause = numbers.size() > 2 ? numbers.get(2) : 0;
    RDelayedQueue<String> queue = delayed(name);
    AtomicBoolean stop = new AtomicBoolean();
    start("produce" + name, stop, () -> {
      Random random = new Random(1);
      int offered = 0;
      for (; offered < count && !stop.get(); offered++) {
        queue.offer(prefix + offered, random.nextInt(longestDelay + 1), TimeUnit.MILLISECONDS);
        Thread.sleep(pause);
      }
      return offered;
    });
  }

  /** Takes values, and works on each for some milliseconds. Its result is all that it took. */
  private void consume(String name, RBlockingQueue<String> queue, int work) {
    AtomicBoolean stop = new AtomicBoolean();
    start("consume" + name, stop, () -> {
      List<String> taken = new ArrayList<>();
      while (!stop.get()) {
        String value = queue.poll(1, TimeUnit.SECONDS);
        if (value != null) {
          taken.add(value);
          Thread.sleep(work);
        }
      }
      return taken;
    });
  }

  private void start(String key, AtomicBoolean stop, Callable<Object> job) {
    FutureTask<Object> result = new FutureTask<>(job);
    background.put(key, new Background(stop, result));
    new Thread(result).start();
  }
}
