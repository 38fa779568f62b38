package compat.codec;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.io.Serializable;
import java.math.*;
import java.net.URI;
import java.time.*;
import java.util.*;

/** Classes with every kind of field that the codecs treat differently. */
@SuppressWarnings("serial")
public final class Zoo {
  private Zoo() {}

  public enum Color { RED, GREEN, BLUE }

  public enum Op implements Serializable {
    PLAIN,
    FANCY { @Override int cost() { return 1; } },
    ODD { @Override int cost() { return 2; } };

    int cost() { return 0; }
  }

  public interface Shape extends Serializable {}

  public static class Circle implements Shape {
    public double radius;
  }

  public static final class Square implements Shape {
    public int side;
    public Color color;
  }

  public static class Primitives implements Serializable {
    public boolean z;
    public byte b;
    public short s;
    public int i;
    public long j;
    public char c;
    public float f;
    public double d;
    public Boolean bigZ;
    public Byte bigB;
    public Short bigS;
    public Integer bigI;
    public Long bigJ;
    public Character bigC;
    public Float bigF;
    public Double bigD;
    public String Upper;
    public transient int skipped;
  }

  public static class Values implements Serializable {
    public Date date;
    public java.sql.Timestamp stamp;
    public BigDecimal decimal;
    public BigInteger integer;
    public UUID uuid;
    public Color color;
    public Op op;
    public Object any;
    public Serializable serial;
    public Number number;
    public Shape shape;
    public Square square;
    public Values next;
  }

  public static class Containers implements Serializable {
    public List<String> strings;
    public List<Long> longs;
    public List<Object> objects;
    public List<List<String>> nested;
    public List<Shape> shapes;
    public List<Square> squares;
    public List<Op> ops;
    public List<UUID> uuids;
    public List<? extends Square> wild;
    public Set<Integer> set;
    public TreeSet<String> sorted;
    public Map<String, Long> counts;
    public Map<Long, List<Date>> dates;
    public Map<String, Object> bag;
    public TreeMap<String, Color> tree;
    public Tags tags;
  }

  public static class Tags extends ArrayList<String> {}

  public static class Grids implements Serializable {
    public byte[] bytes;
    public int[] ints;
    public long[] longs;
    public boolean[] flags;
    public double[] doubles;
    public char[] chars;
    public String[] strings;
    public Long[] boxes;
    public Object[] objects;
    public int[][] grid;
    public Date[][] dates;
    public Square[] squares;
    public Shape[] shapes;
    public Color[] colors;
  }

  public static class Message<T> implements Serializable {
    public T body;
    public List<T> more;
    public Map<String, T> named;
  }

  public static class Envelope<P extends Serializable> implements Serializable {
    public String id;
    public P payload;
  }

  public static class Text extends Message<String> {
    public int size;
  }

  public static class Relay<U> extends Message<U> {
    public U extra;
  }

  public static class LongRelay extends Relay<Long> {
    public Color color;
  }

  public static class Generic implements Serializable {
    public Message<String> text;
    public Message<Long> number;
    public Message<List<String>> list;
    public Message<Message<Square>> nested;
    public List<Message<Color>> many;
    public Relay<UUID> relay;
    public Envelope<Square> envelope;
    public Text fixed;
    public LongRelay twice;
  }

  public static class Annotated implements Serializable {
    @JsonProperty("a_name") public String name;
    @JsonIgnore public int secret;
    public long type;
  }

  public static class Times implements Serializable {
    public Instant instant;
    public Duration duration;
    public Period period;
    public LocalDate date;
    public LocalTime time;
    public LocalDateTime local;
    public OffsetTime offsetTime;
    public OffsetDateTime offset;
    public ZonedDateTime zoned;
    public ZoneId zone;
    public Year year;
    public YearMonth yearMonth;
    public MonthDay monthDay;
    public DayOfWeek day;
    public URI uri;
    public Currency currency;
  }

  public record Point(long y, int x, String label, Long boxed, List<String> tags, Square square) {}

  public static class Parent implements Serializable {
    public String name;
    public int age;
  }

  public static class Modern extends Parent {
    public long name;
    public Point point;
    public List<Point> points;
    public Optional<String> maybe;
    public EnumSet<Color> colors;
    public EnumSet<Op> ops;
    public PriorityQueue<Integer> heap;
  }

  public static class Holder {
    public Point point;
    public Instant instant;
    public LocalDate date;
    public LocalDateTime local;
    public Duration duration;
  }
}
