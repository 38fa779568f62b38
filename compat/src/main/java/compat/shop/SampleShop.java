package compat.shop;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.shop.Order;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import compat.DelayedQueues;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.redisson.Redisson;
import org.redisson.api.RBlockingQueue;
import org.redisson.api.RDelayedQueue;
import org.redisson.api.RedissonClient;
import org.redisson.config.Config;

/**
 * The service that docs/migrating.md moves to Rust, with customers of its own. Its arguments are Redisson's YAML
 * file, the HTTP port, and the seconds after which an unpaid order is cancelled.
 */
@SuppressWarnings("deprecation") // Redisson deprecates the very queue that the shop is to leave.
public final class SampleShop {
  /** A cancel that is later than this counts as missed. */
  private static final long GRACE_MILLIS = 10_000;

  private final RBlockingQueue<Order> ready;
  private final RDelayedQueue<Order> delayed;
  private final long timeoutSeconds;
  private volatile boolean isConsuming = true;

  // These stand in for the shop's database.
  private final Map<Long, Long> deadlines = new ConcurrentHashMap<>();
  private final Set<Long> paid = ConcurrentHashMap.newKeySet();
  private final Map<Long, String> cancelledBy = new ConcurrentHashMap<>();
  private final Set<Long> failedOnce = ConcurrentHashMap.newKeySet();

  private SampleShop(RedissonClient redisson, long timeoutSeconds) {
    this.ready = redisson.getBlockingQueue("unpaid");
    this.delayed = DelayedQueues.open(redisson, ready);
    this.timeoutSeconds = timeoutSeconds;
  }

  public static void main(String[] args) throws IOException, InterruptedException {
    SampleShop shop = new SampleShop(Redisson.create(Config.fromYAML(new File(args[0]))), Long.parseLong(args[2]));
    HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(args[1])), 0);
    server.createContext("/", shop::answer);
    server.start();
    shop.startCustomers();
    System.out.println("The shop is open at http://127.0.0.1:" + server.getAddress().getPort() + "/report");
    shop.consume();
  }

  private void checkout(long id) {
    deadlines.put(id, System.currentTimeMillis() + timeoutSeconds * 1000);
    delayed.offer(Order.sample(id), timeoutSeconds, TimeUnit.SECONDS);
  }

  private void pay(long id) {
    paid.add(id);
    delayed.remove(Order.sample(id));
  }

  private void cancelUnlessPaid(long id, String caller) {
    if (!paid.contains(id)) cancelledBy.putIfAbsent(id, caller);
  }

  private void consume() throws InterruptedException {
    while (true) {
      Order order = isConsuming ? ready.poll(1, TimeUnit.SECONDS) : null;
      if (order != null) cancelUnlessPaid(order.id, "java");
      if (!isConsuming) Thread.sleep(100);
    }
  }

  /** Ten orders a second, of which every other one is paid. */
  private void startCustomers() {
    ScheduledExecutorService customers = Executors.newSingleThreadScheduledExecutor();
    AtomicLong next = new AtomicLong(100_000);
    customers.scheduleWithFixedDelay(() -> {
      long id = next.incrementAndGet();
      checkout(id);
      if (id % 2 == 0) customers.schedule(() -> pay(id), 500, TimeUnit.MILLISECONDS);
    }, 0, 100, TimeUnit.MILLISECONDS);
  }

  private void answer(HttpExchange request) throws IOException {
    String[] path = request.getRequestURI().getPath().split("/");
    int status = 200;
    String text = "done\n";
    try {
      switch (request.getRequestMethod() + " " + (path.length > 1 ? path[1] : "")) {
        case "GET report" -> text = report();
        case "POST checkout" -> checkout(Long.parseLong(path[2]));
        case "POST paid" -> paid.add(Long.parseLong(path[2]));
        case "POST consumer" -> isConsuming = path[2].equals("on");
        case "POST cancel" -> {
          long id = new ObjectMapper().readTree(request.getRequestBody()).required("id").longValue();
          // As a real endpoint does now and then.
          if (id % 10 == 3 && failedOnce.add(id)) status = 503;
          else cancelUnlessPaid(id, "http");
          text = "";
        }
        default -> throw new IllegalArgumentException("no such request");
      }
    } catch (IOException | RuntimeException mistake) {
      status = 400;
      text = mistake + "\n";
    }
    byte[] body = text.getBytes(StandardCharsets.UTF_8);
    request.sendResponseHeaders(status, body.length == 0 ? -1 : body.length);
    request.getResponseBody().write(body);
    request.close();
  }

  private String report() {
    long latest = System.currentTimeMillis() - GRACE_MILLIS;
    long missed = deadlines.entrySet().stream()
        .filter(order -> order.getValue() < latest && !paid.contains(order.getKey()) && !cancelledBy.containsKey(order.getKey()))
        .count();
    long byJava = cancelledBy.values().stream().filter("java"::equals).count();
    return "orders: %d%npaid: %d%ncancelled by the Java consumer: %d%ncancelled through /cancel: %d%nmissed: %d%n"
        .formatted(deadlines.size(), paid.size(), byJava, cancelledBy.size() - byJava, missed);
  }
}
