package compat.annotated;

import java.time.DayOfWeek;
import java.util.*;

/** Maps and collections of an application's own. */
@SuppressWarnings("serial")
public final class Containers {
  private Containers() {}

  public interface Delegating<V> extends Map<String, V> {
    Map<String, V> inner();
    default int size() { return inner().size(); }
    default boolean isEmpty() { return inner().isEmpty(); }
    default boolean containsKey(Object key) { return inner().containsKey(key); }
    default boolean containsValue(Object value) { return inner().containsValue(value); }
    default V get(Object key) { return inner().get(key); }
    default V put(String key, V value) { return inner().put(key, value); }
    default V remove(Object key) { return inner().remove(key); }
    default void putAll(Map<? extends String, ? extends V> all) { inner().putAll(all); }
    default void clear() { inner().clear(); }
    default Set<String> keySet() { return inner().keySet(); }
    default Collection<V> values() { return inner().values(); }
    default Set<Entry<String, V>> entrySet() { return inner().entrySet(); }
  }

  /** A map only through an interface of its own. */
  public static class Counts implements Delegating<Long> {
    private final Map<String, Long> inner = new LinkedHashMap<>();

    @Override public Map<String, Long> inner() { return inner; }
  }

  public static class Bag extends Counting implements Map<String, Object> {}

  public static class Counting implements Delegating<Object> {
    private final Map<String, Object> inner = new LinkedHashMap<>();

    @Override public Map<String, Object> inner() { return inner; }
  }

  public static class Pile extends AbstractCollection<Long> {
    private final List<Long> inner = new ArrayList<>();

    @Override public boolean add(Long item) { return inner.add(item); }
    @Override public Iterator<Long> iterator() { return inner.iterator(); }
    @Override public int size() { return inner.size(); }
  }

  public static class Backlog extends java.util.concurrent.LinkedBlockingQueue<String> {}

  public static class Holder {
    public Counts counts = new Counts();
    public Bag bag = new Bag();
    public Pile pile = new Pile();
    public Backlog backlog = new Backlog();

    public Holder() {
      counts.put("a", 1L);
      bag.put("amount", 100);
      pile.add(2L);
      backlog.add("b");
    }
  }

  /** Kryo hands an EnumMap to JDK serialization, and keeps one stream for all in a payload. */
  public static class ByDay {
    public EnumMap<DayOfWeek, String> first = of("a");
    public EnumMap<DayOfWeek, String> none;
    public EnumMap<DayOfWeek, String> empty = new EnumMap<>(DayOfWeek.class);
    public List<EnumMap<DayOfWeek, String>> listed = new ArrayList<>(List.of(of("b"), of("c")));
    public List<EnumMap<DayOfWeek, String>> withNull = new ArrayList<>(Arrays.asList(of("d"), null));

    private static EnumMap<DayOfWeek, String> of(String value) {
      return new EnumMap<>(Map.of(DayOfWeek.MONDAY, value));
    }
  }

  /** Its inner classes name its type variable. */
  public static class Outer<K> {
    public class Keys extends ArrayList<K> {}

    public class Index<V extends K> {
      public K first;
      public Map<K, String> names;
    }

    public String id = "o1";
    public Keys keys;
    public Index<K> index;
  }

  public static class Indexed {
    public Outer<Long>.Index<Long> index = new Outer<Long>().new Index<>();

    public Indexed() {
      index.first = 1L;
      index.names = new HashMap<>(Map.of(2L, "two"));
    }
  }
}
