package compat.annotated;

import com.fasterxml.jackson.annotation.*;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.*;
import com.fasterxml.jackson.databind.annotation.*;
import java.io.IOException;
import java.util.*;

/** Classes whose JSON cannot be told from their class files. */
public final class Unknowable {
  private Unknowable() {}

  public static class Masker extends JsonSerializer<Object> {
    @Override public void serialize(Object value, JsonGenerator out, SerializerProvider all) throws IOException {
      out.writeString("***");
    }
  }

  @JsonSerialize(using = Masker.class)
  public static class Masked {}

  @JsonTypeInfo(use = JsonTypeInfo.Id.NAME)
  public interface Event {}

  public static class Paid implements Event {}

  @JsonIdentityInfo(generator = ObjectIdGenerators.IntSequenceGenerator.class)
  public static class Identified {}

  @JsonFormat(shape = JsonFormat.Shape.ARRAY)
  public static class Tuple {}

  public static class Reversing extends PropertyNamingStrategies.NamingBase {
    private static final long serialVersionUID = 1;

    @Override public String translate(String name) { return new StringBuilder(name).reverse().toString(); }
  }

  @JsonNaming(Reversing.class)
  public static class Reversed {}

  /** Each property has the name of the other field. */
  public static class Swapped {
    @JsonProperty("right") public String left = "l";
    @JsonProperty("left") public String right = "r";
  }

  public static final class Joined {
    public String first;

    @JsonValue public String both() { return first + first; }
  }

  public enum Hashed {
    ONE;

    @JsonValue public int hash() { return name().hashCode(); }
  }

  public enum Crossed {
    @JsonProperty("RIGHT") LEFT, @JsonProperty("LEFT") RIGHT
  }

  public enum Reassigned {
    ONE(1);

    @JsonValue private int code;

    static {
      for (Reassigned each : values()) each.shift();
    }

    Reassigned(int code) { this.code = code; }

    private void shift() { code += 100; }
  }

  /** What is spread may be more than the field, which Jackson 2 writes as well. */
  public static class Extensible {
    private Map<String, Object> extra = new HashMap<>();
    public String id = "e1";

    @JsonAnyGetter public Map<String, Object> getExtra() { return new TreeMap<>(extra); }
  }

  /** Only its id can be written. */
  public static class Parts {
    public String id = "p1";
    @JsonSerialize(using = Masker.class) public String phone;
    @JsonUnwrapped public Getters.Derived inline;
    @JsonRawValue public String raw;
    @JsonIgnore public Map<String, Object> extra;
    public String trimmed;

    @JsonAnyGetter public Map<String, Object> getExtra() { return extra == null ? null : new TreeMap<>(extra); }
    @JsonProperty public String getTrimmed() { return trimmed == null ? null : trimmed.trim(); }
  }
}
