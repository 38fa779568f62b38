package compat.annotated;

import com.fasterxml.jackson.annotation.*;
import java.util.*;

/** Enums that Jackson writes as something other than their names. */
public final class Enums {
  private Enums() {}

  public enum Code {
    UNPAID(0, "unpaid", 1.5), PAID(1000, "paid", 2), GONE(-70000, "gone", 0, "a", "b");

    private static final Map<Integer, Code> BY_CODE = new HashMap<>();
    private int code;

    static {
      for (Code each : values()) BY_CODE.put(each.code, each);
    }

    Code(int code, String label, double weight, String... tags) { this.code = code; }

    @JsonValue public int getCode() { return code; }
  }

  public interface Coded<T> {
    @JsonValue T code();
  }

  public enum Boxed implements Coded<Integer> {
    ONE(1), TWO(2) { @Override public Integer code() { return 22; } };

    private final Integer code;

    Boxed(Integer code) { this.code = Objects.requireNonNull(code); }

    @Override public Integer code() { return code; }
  }

  public enum Label {
    FIRST("first"), SECOND;

    @JsonValue private final String label;

    Label() { this("other"); }
    Label(String label) { this.label = label; }
  }

  public enum Lowered {
    IN_PROGRESS, DONE;

    @JsonValue @Override public String toString() { return name().toLowerCase(Locale.ROOT).replace('_', '-'); }
  }

  public enum Flag {
    YES(true), NO(false);

    @JsonValue final boolean on;

    Flag(boolean on) { this.on = on; }
  }

  public enum Letter {
    MALE('m');

    @JsonValue final char letter;

    Letter(char letter) { this.letter = letter; }
  }

  public enum Wide {
    BIG(1L << 40);

    @JsonValue final long number;

    Wide(long number) { this.number = number; }
  }

  public enum Named {
    @JsonProperty("on-hold") HELD, OPEN;

    @Override public String toString() { return name().toLowerCase(Locale.ROOT); }
  }

  @JsonFormat(shape = JsonFormat.Shape.NUMBER)
  public enum Numbered { ZERO, ONE }

  public static class All {
    public Code[] codes = Code.values();
    public List<Label> labels = new ArrayList<>(List.of(Label.values()));
    public Lowered[] lowered = Lowered.values();
    public Flag[] flags = Flag.values();
    public Letter letter = Letter.MALE;
    public Wide wide = Wide.BIG;
    public Named[] named = Named.values();
    public Numbered numbered = Numbered.ONE;
  }

  public static class WithBodies {
    public Boxed one = Boxed.ONE;
    public Boxed two = Boxed.TWO;
  }

  public static class InOpenSlots {
    public Object code = Code.PAID;
    public Object named = Named.HELD;
  }

  public static class AsKeys {
    public Map<Code, String> codes = new TreeMap<>(Map.of(Code.PAID, "p"));
    public Map<Named, String> names = new TreeMap<>(Map.of(Named.HELD, "h"));
  }
}
