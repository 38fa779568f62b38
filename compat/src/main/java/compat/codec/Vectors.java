package compat.codec;

import com.shop.Order;
import compat.DelayedQueues;
import compat.shop.Service;
import io.netty.buffer.*;
import java.io.*;
import java.math.BigDecimal;
import java.net.URI;
import java.time.*;
import java.util.*;
import java.util.concurrent.*;
import org.redisson.Redisson;
import org.redisson.api.*;
import org.redisson.client.codec.Codec;
import org.redisson.client.codec.LongCodec;
import org.redisson.client.codec.StringCodec;
import org.redisson.codec.*;
import org.redisson.config.Config;

/** Answers each line of stdin, "COMMAND CODEC ARGUMENT...", with one line. Bytes are in hex. */
public final class Vectors {
  private static final HexFormat HEX = HexFormat.of();
  private static final Map<String, Codec> CODECS = new HashMap<>();
  private static RedissonClient client;

  private Vectors() {}

  public static void main(String[] args) throws IOException {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      try {
        System.out.println(answer(line.split(" ")));
      } catch (Exception e) {
        System.out.println("error " + e.toString().replace('\n', ' '));
      }
    }
    System.exit(0);
  }

  private static String answer(String[] words) throws Exception {
    if (!CODECS.containsKey(words[1])) CODECS.put(words[1], codec(words[1]));
    Codec codec = CODECS.get(words[1]);
    switch (words[0]) {
      case "random": {
        Graphs graphs = new Graphs(words[2], Long.parseLong(words[3]));
        StringJoiner all = new StringJoiner(" ");
        for (int n = Integer.parseInt(words[4]); n > 0; n--) all.add(encode(codec, graphs.next()));
        return all.toString();
      }
      case "sample":
        return encode(codec, sample(words[2]));
      case "recode":
        ByteBuf bytes = Unpooled.wrappedBuffer(HEX.parseHex(words[2]));
        return encode(codec, codec.getValueDecoder().decode(bytes, null));
      case "reads":
        Object read = codec.getValueDecoder().decode(Unpooled.wrappedBuffer(HEX.parseHex(words[3])), null);
        Object meant = sample(words[2]);
        boolean isSame = read.getClass() == meant.getClass() && encode(codec, read).equals(encode(codec, meant));
        return String.valueOf(isSame);
      case "write":
        Producer.write(words[2], codec, words[3], words[4], sample(words[5]));
        return "done";
      case "leave":
        Producer.leave(words[2]);
        return "done";
      default:
        return onQueue(words[0], codec, words[2], words[3], Long.parseLong(words[4]));
    }
  }

  @SuppressWarnings("deprecation")
  private static String onQueue(String command, Codec codec, String url, String name, long id) throws Exception {
    if (client == null) {
      Config config = new Config();
      config.useSingleServer().setAddress(url).setConnectionMinimumIdleSize(1);
      client = Redisson.create(config);
    }
    RBlockingQueue<Order> ready = client.getBlockingQueue(name, codec);
    RDelayedQueue<Order> delayed = DelayedQueues.open(client, ready);
    switch (command) {
      case "offer" -> delayed.offer(Order.sample(id), 10, TimeUnit.MILLISECONDS);
      case "offer-late" -> delayed.offer(Order.sample(id), 1, TimeUnit.HOURS);
      case "remove" -> { return String.valueOf(delayed.remove(Order.sample(id))); }
      case "take" -> { return encode(codec, ready.poll(20, TimeUnit.SECONDS)); }
      default -> throw new IllegalArgumentException(command);
    }
    return "done";
  }

  private static String encode(Codec codec, Object value) throws IOException {
    ByteBuf bytes = codec.getValueEncoder().encode(value);
    String hex = HEX.formatHex(ByteBufUtil.getBytes(bytes));
    bytes.release();
    return hex;
  }

  /** By reflection where some Redisson lacks the class or the constructor. */
  static Codec codec(String name) throws ReflectiveOperationException {
    Codec own = Mappers.codec(name);
    if (own != null) return own;
    if (name.equals("arrays")) return Service.codec(name);
    if (name.equals("StringCodec")) return StringCodec.INSTANCE;
    if (name.equals("LongCodec")) return LongCodec.INSTANCE;
    String[] parts = name.split("[+:]", 2);
    ClassLoader loader = Vectors.class.getClassLoader();
    Class<? extends Codec> type = Class.forName("org.redisson.codec." + parts[0]).asSubclass(Codec.class);
    if (type == TypedJsonJacksonCodec.class) return new TypedJsonJacksonCodec(Order.class);
    if (parts.length == 1) return type.getConstructor().newInstance();
    if (name.contains("+")) return type.getConstructor(Codec.class).newInstance(codec(parts[1]));
    boolean references = parts[1].equals("references");
    Set<String> allowed = new LinkedHashSet<>(references ? List.of() : List.of(parts[1].split(",")));
    return type.getConstructor(ClassLoader.class, Set.class, boolean.class).newInstance(loader, allowed, references);
  }

  private static Object sample(String name) throws IOException, ClassNotFoundException {
    if (name.startsWith("task-")) return Producer.task(name.substring(5));
    if (name.startsWith("visit-")) return Producer.visit(Long.parseLong(name.substring(6)));
    if (name.startsWith("timeout-")) return Producer.timeout(Long.parseLong(name.substring(8)));
    if (name.startsWith("text-")) return name.substring(5);
    Order order = Order.sample(1);
    switch (name) {
      case "long": return 17L;
      case "integer": return 17;
      case "label": return new Producer.Label();
      case "list": return order.tags;
      case "order": return order;
      case "order-with-view":
        order.tags = Collections.unmodifiableList(order.tags);
        return order;
      case "emoji": return "a😀";
      case "shared": return new ArrayList<>(List.of(order, order));
      case "long-text": return "订单 order ".repeat(20_000);
      case "uuid": return new UUID(1, 2);
      case "views": return new ArrayList<>(List.of(
          Collections.unmodifiableList(order.tags), Collections.synchronizedMap(new HashMap<>(Map.of("a", 1L)))));
      case "map":
        Map<String, Long> map = new HashMap<>();
        for (long n = 0; n < 5; n++) map.put("key" + n * 7, n);
        return map;
      case "values": return new ArrayList<>(List.of(new BigDecimal("-1.50"), new Date(5), new UUID(1, 2),
          Instant.ofEpochMilli(-1), Instant.MAX, LocalDateTime.of(2024, 2, 29, 3, 4), Duration.ofMillis(-90_500),
          ZonedDateTime.of(2024, 1, 2, 3, 4, 5, 0, ZoneId.of("UTC")).toOffsetDateTime(), Period.of(1, 0, -3), new byte[] {1, -1}));
      case "rare-values":
        List<Object> pairs = new ArrayList<>();
        for (Object value : List.of(URI.create("http://localhost:81/orders/17/lines?page=2#top").toURL(),
            new StringBuilder("a😀"), new StringBuffer("bc"), new java.sql.Date(5), new java.sql.Time(6),
            TimeUnit.DAYS, Month.MAY)) {
          pairs.add(new ArrayList<>(Arrays.asList(value, null)));
        }
        return pairs;
      case "rare-containers":
        List<String> list1 = List.of("a");
        Map<String, String> map1 = Map.of("k", "v");
        Stack<String> stack = new Stack<>();
        stack.push("a");
        Properties properties = new Properties();
        properties.putAll(map1);
        return new ArrayList<>(List.of(new ArrayDeque<>(list1), stack, new CopyOnWriteArraySet<>(list1),
            new ConcurrentLinkedQueue<>(list1), Collections.singleton("a"), Set.of("a"), new Hashtable<>(map1),
            properties, new IdentityHashMap<>(map1), new ConcurrentSkipListMap<>(map1),
            Collections.singletonMap("k", "v"), Collections.emptyMap()));
      case "comparators":
        List<Set<String>> sets = List.of(
            new TreeSet<>(Collections.reverseOrder()), new TreeSet<>(String.CASE_INSENSITIVE_ORDER));
        sets.forEach(set -> set.addAll(List.of("B", "a", "c")));
        return new ArrayList<>(sets);
      case "set": return new HashSet<>(Arrays.asList("aa", "bb", "q", "7"));
      case "sorted-map": return new TreeMap<>((Map<?, ?>) sample("map"));
      case "sorted-uuids": return new TreeSet<>(List.of(new UUID(1, 2), new UUID(1, -2), new UUID(-1, 2)));
      case "sorted-instants": return new TreeSet<>(List.of(Instant.ofEpochMilli(5000), Instant.ofEpochMilli(5500)));
      case "sorted-durations": return new TreeSet<>(List.of(Duration.ofSeconds(2), Duration.ofSeconds(10)));
      case "date-keys": return new HashMap<>(Map.of(new Date(5), "a"));
      case "hidden":
        Zoo.Modern modern = new Zoo.Modern();
        modern.name = 2;
        ((Zoo.Parent) modern).name = "parent";
        return modern;
      case "cycle":
        Zoo.Values values = new Zoo.Values();
        values.next = values;
        return values;
      case "bomb":
        List<Object> list = new ArrayList<>();
        for (int n = 0; n < 60; n++) list = new ArrayList<>(List.of(list, list));
        return list;
      default:
        Object nested = "core";
        for (int n = Integer.parseInt(name); n > 0; n--) {
          Zoo.Envelope<Serializable> envelope = new Zoo.Envelope<>();
          envelope.payload = (Serializable) nested;
          nested = envelope;
        }
        return nested;
    }
  }
}
