package compat.codec;

import java.io.Serializable;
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
    RDelayedQueue<Object> delayed = client.getDelayedQueue(ready);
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
