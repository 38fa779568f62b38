package compat.annotated;

import com.fasterxml.jackson.annotation.*;
import java.util.*;

/** Classes whose JSON has members, or lacks ones, that their fields do not suggest. */
public final class OpenEnded {
  private OpenEnded() {}

  private static <M extends Map<String, Object>> M filled(M map) {
    map.put("zone", "z");
    map.put("count", 5L);
    map.put("absent", null);
    map.put("list", new ArrayList<>(List.of(1, 2L)));
    map.put("spot", new Spot());
    return map;
  }

  /** As jsonschema2pojo makes them. */
  public static class Spread {
    @JsonProperty("Name") public String name = "n";
    @JsonIgnore private final Map<String, Object> extra = new LinkedHashMap<>();

    @JsonAnyGetter public Map<String, Object> getExtra() { return extra; }
    @JsonAnySetter public void put(String key, Object value) { extra.put(key, value); }

    static List<Spread> samples() {
      Spread full = new Spread();
      filled(full.extra);
      // Its entries have the names of its fields.
      Spread confusing = new Spread();
      confusing.name = null;
      confusing.put("name", "entry");
      confusing.put("extra", 1);
      return List.of(new Spread(), full, confusing);
    }
  }

  /** Jackson 2 writes the field as well as its entries. */
  public static class Repeated {
    public String id = "r";
    HashMap<String, Object> raw = filled(new HashMap<>());

    @JsonAnyGetter public Map<String, Object> getRaw() { return Collections.unmodifiableMap(raw); }
  }

  public static class OnField {
    @JsonAnyGetter @JsonAnySetter public Map<String, Long> counts = new TreeMap<>(Map.of("a", 1L, "z", 2L));
    public int middle = 3;
  }

  @JsonTypeInfo(use = JsonTypeInfo.Id.NONE)
  public static class Spot {
    public Long x = 1L;
  }

  public static class Spots {
    public Spot one = new Spot();
    public Spot[] array = {new Spot()};
    public List<Spot> list = new ArrayList<>(List.of(new Spot()));
    public Object open = new Spot();
  }

  @JsonTypeInfo(use = JsonTypeInfo.Id.CLASS, include = JsonTypeInfo.As.PROPERTY, property = "@class")
  public interface Shape {}

  public static final class Dot implements Shape {
    public int size = 1;
  }

  @JsonTypeInfo(use = JsonTypeInfo.Id.CLASS)
  public static class Shapes {
    public Shape shape = new Dot();
    public Dot dot = new Dot();
    public Dot[] array = {new Dot()};
    public List<Dot> list = new ArrayList<>(List.of(new Dot()));
    public Object open = new Dot();
  }

  public enum Word {
    FIRST_ONE;

    @JsonValue public String json() { return new StringBuilder(name()).reverse().toString(); }
  }

  public enum Code {
    ONE;

    @JsonValue public int json() { return name().length(); }
  }

  public enum Level {
    GUEST(10), MASTER(40), MAINTAINER(40);

    @JsonValue private final int value;

    Level(int value) { this.value = value; }
  }

  public static class Scalars {
    public Word word = Word.FIRST_ONE;
    public Code code = Code.ONE;
    public List<Level> levels = new ArrayList<>(List.of(Level.values()));
    public List<Object> open = new ArrayList<>(List.of(Word.FIRST_ONE, Code.ONE, Level.MASTER));
    public Map<Word, Code> keyed = new HashMap<>(Map.of(Word.FIRST_ONE, Code.ONE));
  }
}
