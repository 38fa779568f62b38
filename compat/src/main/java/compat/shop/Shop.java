package compat.shop;

import java.io.Serializable;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.util.*;

/** The classes of a shop that is being moved to Rust, and the values that it offers. */
@SuppressWarnings("serial")
public final class Shop {
  private Shop() {}

  public static class Notice implements Serializable {
    public Long orderId = 9_007_199_254_740_993L;
    public String number = "SO-17";
    public int attempt;
    public Date created = new Date(1_700_000_000_000L);
    public List<String> tags;
    public Set<String> labels;
    public Map<String, Object> extra;
  }

  public static class Line {
    public Long sku = 5L;
    public BigDecimal price = new BigDecimal("1.50");
  }

  public static class Payment {
    public Long id = 7L;
    public UUID token = new UUID(1, 2);
    public LocalDateTime paidAt = LocalDateTime.of(2024, 1, 2, 3, 4, 5);
    public Date created = new Date(1_700_000_000_000L);
    public List<Line> lines = new ArrayList<>(List.of(new Line()));
    public Map<String, Object> extra = new HashMap<>(Map.of("shopId", 5L));

    public boolean isSettled() {
      return paidAt != null;
    }
  }

  /** A date of a utility library, which the schema is not told about. */
  private static Date libraryDate(long millis) {
    return new Date(millis) {};
  }

  public static class Stamp extends Date {
    public Stamp() {}

    public Stamp(long millis) {
      super(millis);
    }
  }

  /** A map that keeps its entries in a field, as the JSON objects of several libraries do. */
  public static class Bag extends AbstractMap<String, Object> {
    private final Map<String, Object> inner = new LinkedHashMap<>();

    @Override
    public Object put(String key, Object value) {
      return inner.put(key, value);
    }

    @Override
    public Set<Entry<String, Object>> entrySet() {
      return inner.entrySet();
    }
  }

  public static class Basket {
    public Bag items = new Bag();
  }

  public static class Charge {
    public String id = "c1";
  }

  public static class Refund extends Charge {}

  public abstract static class Event {
    public String topic = "e1";
  }

  public static class Paid extends Event {}

  public static class Voided extends Event {}

  /** Its JSON without classes could stand for several objects. */
  public static class Envelope {
    public Object body;
    public Charge charge;
    public Event event;
  }

  static Object sample(String name) {
    return switch (name) {
      case "small-long" -> 17L;
      case "small-integer" -> 17;
      case "uuid" -> new UUID(-1, Long.MIN_VALUE + 5);
      case "payment" -> new Payment();
      case "basket" -> {
        Basket basket = new Basket();
        basket.items.put("pears", 100);
        basket.items.put("apples", 2L);
        yield basket;
      }
      case "body", "refund", "voided", "price", "odd-map" -> envelope(name);
      default -> notice(name);
    };
  }

  private static Envelope envelope(String name) {
    Envelope envelope = new Envelope();
    switch (name) {
      case "body" -> envelope.body = new Charge();
      case "refund" -> envelope.charge = new Refund();
      case "voided" -> envelope.event = new Voided();
      case "price" -> envelope.body = new BigDecimal("1.50");
      default -> envelope.body = new TreeMap<>(Map.of(5L, new ArrayList<>(List.of((short) 1, 2f, 'c', new Stamp(5)))));
    }
    return envelope;
  }

  private static Notice notice(String name) {
    Notice notice = new Notice();
    switch (name) {
      case "plain" -> notice.tags = new ArrayList<>(List.of("a", "b"));
      // "source" and "shopId" share a bucket, so the order of insertion shows in the bytes.
      case "source-first" -> notice.extra = filled(new HashMap<>(), "source", "shopId");
      case "shop-first" -> notice.extra = filled(new HashMap<>(), "shopId", "source");
      case "linked" -> notice.extra = filled(new LinkedHashMap<>(), "z", "source", "a");
      case "labels" -> notice.labels = new HashSet<>(Arrays.asList("source", "shopId"));
      case "list-of" -> notice.tags = List.of("a", "b");
      case "stamp" -> notice.created = new Stamp(1_700_000_000_000L);
      case "library-date" -> notice.created = libraryDate(1_700_000_000_000L);
      case "null-tag" -> notice.tags = new ArrayList<>(Arrays.asList("a", null));
      default -> throw new IllegalArgumentException(name);
    }
    return notice;
  }

  private static Map<String, Object> filled(Map<String, Object> map, String... keys) {
    for (String key : keys) map.put(key, key.equals("shopId") ? (Object) 5L : "app");
    return map;
  }
}
