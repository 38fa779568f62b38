package compat.codec;

import compat.DelayedQueues;
import java.io.Serializable;
import java.time.LocalDateTime;
import java.util.*;
import java.util.concurrent.TimeUnit;
import org.redisson.Redisson;
import org.redisson.api.*;
import org.redisson.client.codec.Codec;
import org.redisson.config.Config;

/** Writes values to queues on any number of servers, so that tests can share one JVM. */
@SuppressWarnings({"deprecation", "serial"}) // Redisson deprecates the very queue that is under test.
public final class Producer {
  private static final Map<String, RedissonClient> CLIENTS = new HashMap<>();

  private Producer() {}

  /** Every field may be null, so a Rust struct can leave any of them out. */
  public static class Timeout implements Serializable {
    private static final long serialVersionUID = 1;

    public Long id;
    public String note;
    public UUID token;
  }

  /** Kryo's bytes for it with `useReferences` also fit its schema without. */
  public static class Label implements Serializable {
    private static final long serialVersionUID = 1;

    public String text = "fragile";
  }

  public static class Handler {}

  /** It names the class that is to handle it. */
  public static class Task implements Serializable {
    private static final long serialVersionUID = 1;

    public Class<?> clazz;
    public Object data;
    public List<Class<?>> others;
  }

  /** It has the types that some mappers put in a pair with their class. */
  public static class Visit implements Serializable {
    public LocalDateTime at = LocalDateTime.of(2024, 1, 2, 3, 4, 5);
    public List<UUID> guests;
    public Long id;
    public String reference;
    public UUID spare;
    public UUID token;
    public TimeUnit unit = TimeUnit.DAYS;
  }

  static Task task(String name) throws ClassNotFoundException {
    Task task = new Task();
    task.clazz = Handler.class;
    task.data = new Label();
    switch (name) {
      case "of-class" -> task.data = Label.class;
      case "long" -> task.clazz = long.class;
      default -> task.clazz = Class.forName(name);
    }
    return task;
  }

  static Visit visit(long id) {
    Visit visit = new Visit();
    visit.guests = new ArrayList<>(List.of(new UUID(1, id), new UUID(2, id)));
    visit.id = id;
    visit.reference = new UUID(3, id).toString();
    visit.spare = id % 2 == 0 ? new UUID(4, id) : null;
    visit.token = new UUID(5, id);
    return visit;
  }

  static Timeout timeout(long id) {
    Timeout timeout = new Timeout();
    timeout.id = id;
    timeout.note = "note-" + id;
    timeout.token = new UUID(1, id);
    return timeout;
  }

  /** It leaves no transfer task running, so only Rust moves what it offers. */
  static void write(String verb, Codec codec, String url, String name, Object value) {
    RedissonClient client = CLIENTS.computeIfAbsent(url, Producer::connect);
    RBlockingQueue<Object> ready = client.getBlockingQueue(name, codec);
    if (verb.equals("put")) {
      ready.add(value);
      return;
    }
    RDelayedQueue<Object> delayed = DelayedQueues.open(client, ready);
    delayed.destroy();
    delayed.offer(value, 1, TimeUnit.HOURS);
  }

  static void leave(String url) {
    RedissonClient client = CLIENTS.remove(url);
    if (client != null) new Thread(client::shutdown).start();
  }

  private static RedissonClient connect(String url) {
    Config config = new Config();
    config.setThreads(2).setNettyThreads(2);
    config.useSingleServer().setAddress(url).setConnectionMinimumIdleSize(1);
    return Redisson.create(config);
  }
}
