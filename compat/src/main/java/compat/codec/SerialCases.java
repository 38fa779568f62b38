package compat.codec;

import java.io.*;
import java.math.*;
import java.net.URI;
import java.time.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.Supplier;

/** The serial forms that the random objects do not reach. No two texts are the same instance. */
@SuppressWarnings("serial")
public final class SerialCases {
  private SerialCases() {}

  public static class Unsaved {
    public String cache = "made by the constructor";
  }

  public abstract static class Entity extends Unsaved implements Serializable {
    public long id = 7;
    public String name = text("entity");
  }

  public abstract static class Document extends Entity {}

  public static class Invoice extends Document {
    public int name = 3;
    public List<String> lines = Arrays.asList(text("a"), text("b"));
  }

  public static class Bag extends LinkedHashMap<String, Object> {}

  public static class Day extends Date {}

  public static class ByColor extends EnumMap<Zoo.Color, Long> {
    public ByColor() {
      super(Zoo.Color.class);
    }
  }

  public static class Custom implements Serializable {
    private void writeObject(ObjectOutputStream out) throws IOException {
      out.defaultWriteObject();
    }
  }

  public static class Page extends ArrayList<String> {
    public int total = 5;
  }

  public record Line(String item, int quantity) implements Serializable {}

  static class Hidden implements Serializable {}

  private static String text(String text) {
    return new String(text);
  }

  private static List<Object> list(Object... items) {
    return new ArrayList<>(Arrays.asList(items));
  }

  static List<Object> named(String name) throws IOException {
    return switch (name) {
      case "containers" -> containers();
      case "values" -> values();
      case "constants" -> constants();
      case "arrays" -> arrays();
      case "classes" -> classes();
      case "sorted" -> sorted();
      case "records" -> list(new Line(text("tea"), 2));
      case "undescribed" -> list(new Custom[1], new Hidden[] {new Hidden()});
      default -> throw new IllegalArgumentException(name);
    };
  }

  /** Every class, at sizes on both sides of each step in its capacity or in the width of its count. */
  private static List<Object> containers() {
    List<Supplier<Collection<Object>>> collections = List.of(ArrayList::new, LinkedList::new, ArrayDeque::new,
        Vector::new, Stack::new, HashSet::new, LinkedHashSet::new, TreeSet::new, PriorityQueue::new,
        CopyOnWriteArrayList::new, CopyOnWriteArraySet::new, ConcurrentLinkedQueue::new);
    List<Supplier<Map<Object, Object>>> maps = List.of(HashMap::new, LinkedHashMap::new, TreeMap::new,
        Hashtable::new, Properties::new, IdentityHashMap::new, ConcurrentHashMap::new, ConcurrentSkipListMap::new);
    List<Object> all = list(Collections.singleton(1), Collections.singletonList(null), Collections.singletonMap(1, 2L),
        List.of(1), List.of(1, 2, 3), Set.of(1), Set.of(1, 2, 3), Map.of(1, 2), Map.of(1, 2, 3, 4),
        Arrays.asList(new Object[] {1, null}), EnumSet.allOf(Zoo.Op.class), EnumSet.of(Month.MAY),
        new EnumMap<>(Map.of(Zoo.Op.FANCY, list(Zoo.Op.FANCY))), new EnumMap<>(Zoo.Color.class));
    for (int size : new int[] {0, 1, 8, 9, 10, 11, 12, 13, 17, 18, 21, 24, 25, 256, 257}) {
      for (Supplier<Collection<Object>> maker : collections) {
        Collection<Object> made = maker.get();
        for (int n = 0; n < size; n++) made.add(n % 100 * 3 + n / 100);
        all.add(made);
      }
      for (Supplier<Map<Object, Object>> maker : maps) {
        Map<Object, Object> made = maker.get();
        for (int n = 0; n < size; n++) made.put(n - 100, "v" + n);
        all.add(made);
      }
    }
    return all;
  }

  private static List<Object> values() throws IOException {
    List<Object> all = list(new StringBuilder("a😀"), new StringBuffer("bc"), new java.sql.Date(-5), new java.sql.Time(6),
        new java.sql.Timestamp(-1), TimeUnit.DAYS, Instant.MAX, BigInteger.ONE.shiftLeft(64).negate(), ZoneOffset.MIN,
        ZoneId.of("GMT+8"), ZonedDateTime.of(2024, 11, 3, 1, 30, 0, 0, ZoneId.of("America/New_York")).withLaterOffsetAtOverlap());
    for (String url : List.of("http://localhost", "http://localhost:81/a?b=c#d", "https://u:p@[::1]/a", "ftp://[::1]:21", "file:/a/b")) {
      all.add(URI.create(url).toURL());
    }
    return all;
  }

  /** Each value that a JVM has one instance of, twice, and at each distance that River has a form for. */
  private static List<Object> constants() {
    Supplier<List<Object>> once = () -> list(true, (byte) -128, (short) 127, (short) 128, -128, -129, 127L, 128L,
        (char) 127, (char) 128, 1.0, 1.0f, Zoo.Op.ODD, Zoo.Color.RED, Currency.getInstance("EUR"), BigDecimal.ZERO,
        BigInteger.valueOf(16), BigInteger.valueOf(17), new BigDecimal("0.16"), Instant.ofEpochMilli(0), Duration.ofDays(0),
        Period.ofDays(0), LocalTime.of(9, 0), LocalTime.of(9, 1), ZoneOffset.ofHours(8), ZoneOffset.ofTotalSeconds(1),
        Collections.emptyList(), Collections.emptySet(), Collections.emptyMap(), List.of(), Set.of(), Map.of(),
        EnumSet.noneOf(Zoo.Color.class), String.CASE_INSENSITIVE_ORDER);
    List<Object> all = list(list(once.get(), once.get()));
    for (int distance : new int[] {255, 256, 65_535, 65_536}) {
      List<Object> far = list(Zoo.Color.RED);
      for (int n = 0; n < distance; n++) far.add(text("x"));
      far.add(Zoo.Color.RED);
      all.add(far);
    }
    return all;
  }

  private static List<Object> arrays() {
    List<Object> all = list(new short[] {-1}, new float[] {1.5f}, new boolean[257], new char[][] {{'a'}}, new long[0][][]);
    for (Class<?> of : List.of(Number.class, BigDecimal.class, UUID.class, java.sql.Timestamp.class, Serializable.class,
        Enum.class, Instant.class, Duration.class, Period.class, Year.class, YearMonth.class, MonthDay.class,
        LocalDate.class, LocalTime.class, LocalDateTime.class, OffsetTime.class, OffsetDateTime.class, ZonedDateTime.class,
        ZoneId.class, ZoneOffset.class, List.class, AbstractList.class, AbstractSet.class, AbstractMap.class, ArrayList.class,
        LinkedHashSet.class, LinkedHashMap.class, EnumSet.class, EnumMap.class, Optional.class, Zoo.Op.class, Zoo.Tags.class,
        Unsaved.class)) {
      all.add(list(java.lang.reflect.Array.newInstance(of, 1), java.lang.reflect.Array.newInstance(of, 1, 0)));
    }
    return all;
  }

  private static List<Object> classes() {
    Bag bag = new Bag();
    bag.put(text("k"), new HashMap<>());
    Day day = new Day();
    day.setTime(5);
    ByColor byColor = new ByColor();
    byColor.put(Zoo.Color.BLUE, 1L);
    Zoo.Modern modern = new Zoo.Modern();
    ((Zoo.Parent) modern).name = text("parent");
    modern.colors = EnumSet.of(Zoo.Color.GREEN);
    return list(new Invoice(), new Document[] {new Invoice()}, list(new Entity[0], new Invoice()), bag, day,
        list(byColor, new ByColor(), Zoo.Color.BLUE), modern, list(new Zoo.Tags(), list(), new ArrayList<?>[0]));
  }

  /** Sets whose natural order is not that of their text. Each is in reverse, by a comparator. */
  private static List<Object> sorted() {
    List<Object> all = new ArrayList<>();
    for (List<?> keys : List.<List<?>>of(List.of("B", "a", "😀", "\uffff"), List.of(-2.5, -1.0, -0.0, 0.0, Double.NaN),
        List.of(-2.5f, -1f, 3f), List.of(Zoo.Op.ODD, Zoo.Op.PLAIN, Zoo.Op.FANCY), List.of(new UUID(1, 2), new UUID(-1, 2)),
        List.of(new BigDecimal("-10"), new BigDecimal("-9.5"), new BigDecimal("0.0"), new BigDecimal("1E+1"),
            new BigDecimal("1.00000000000000000002"), new BigDecimal("1.00000000000000000001")),
        List.of(OffsetDateTime.parse("2024-01-01T09:00+08:00"), OffsetDateTime.parse("2024-01-01T02:00Z"),
            OffsetDateTime.parse("2024-01-01T01:00Z")),
        List.of(OffsetTime.parse("09:00+08:00"), OffsetTime.parse("02:00Z")), List.of(ZoneOffset.UTC, ZoneOffset.MAX),
        List.of(LocalDate.of(-5, 1, 1), LocalDate.of(-4, 1, 1), LocalDate.of(10_000, 1, 1)))) {
      Set<Object> reversed = new TreeSet<>(Collections.reverseOrder());
      reversed.addAll(keys);
      all.add(reversed);
    }
    return all;
  }
}
