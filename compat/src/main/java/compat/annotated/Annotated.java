package compat.annotated;

import com.fasterxml.jackson.annotation.*;
import com.fasterxml.jackson.annotation.JsonInclude.Include;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.annotation.*;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import java.beans.ConstructorProperties;
import java.lang.annotation.*;
import java.math.BigDecimal;
import java.util.*;

/** Classes whose annotations change the names, the order or the form of what Jackson writes. */
public final class Annotated {
  private Annotated() {}

  public static class Words {
    public String orderId = "a";
    public String theURLPath = "b";
    public String _line2Text = "c";
    @JsonProperty("keptAsIs") public String explicit = "d";

    public boolean isPaidUp() { return true; }
  }

  @JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class)
  public static class Snake extends Words {}

  @JsonNaming(PropertyNamingStrategies.UpperSnakeCaseStrategy.class)
  public static class UpperSnake extends Words {}

  @JsonNaming(PropertyNamingStrategies.UpperCamelCaseStrategy.class)
  public static class UpperCamel extends Words {}

  @JsonNaming(PropertyNamingStrategies.LowerCaseStrategy.class)
  public static class Lower extends Words {}

  @JsonNaming(PropertyNamingStrategies.KebabCaseStrategy.class)
  public static class Kebab extends Words {}

  @JsonNaming(PropertyNamingStrategies.LowerDotCaseStrategy.class)
  public static class Dots extends Words {}

  @JsonPropertyOrder({"zone", "inner", "absent"})
  public static class Ordered {
    public int apple;
    public int zone;
    @JsonProperty("outer") public int inner;
    @JsonProperty(index = 2) public int second;
    @JsonProperty(index = 1) public int top;
  }

  public static class Created {
    public int apple = 1;
    public String zone;
    public String middle;

    @JsonCreator
    public Created(@JsonProperty("zone") String zone, @JsonProperty("middle") String middle) {
      this.zone = zone;
      this.middle = middle;
    }

    static List<Object> samples() { return List.of(new Created("z", "m")); }
  }

  public static class Made {
    public int apple = 1;
    public String zone = "z";

    @JsonCreator
    static Made of(@JsonProperty("zone") String zone) { return new Made(); }
  }

  public static class Constructed {
    public int apple = 1;
    public String zone = "z";

    public Constructed() {}

    @ConstructorProperties("zone")
    public Constructed(String zone) { this.zone = zone; }
  }

  @JsonIgnoreProperties(value = {"secret", "open"}, ignoreUnknown = true)
  public static class Ignoring {
    public String secret = "s";
    public String shown = "v";
    @JsonIgnore(false) public String undone = "u";

    public boolean isOpen() { return true; }
  }

  @JsonIncludeProperties("shown")
  public static class Including {
    public String secret = "s";
    public String shown = "v";
  }

  @JsonInclude(Include.NON_EMPTY)
  public static class Sparse {
    public String empty = "";
    public String full = "f";
    public List<String> none = new ArrayList<>();
    public int zero;
    @JsonInclude public String always;
    @JsonInclude(Include.NON_NULL) public String blank = "";
    @JsonInclude(Include.NON_DEFAULT) public int count;
    @JsonInclude(Include.NON_DEFAULT) public Integer boxed = 0;
  }

  @JsonInclude(Include.NON_DEFAULT)
  public static class Defaults {
    public int zero;
    public int five = 5;
    public String unset;
    public String preset = "p";

    static List<Object> samples() {
      Defaults changed = new Defaults();
      changed.five = 0;
      changed.unset = "";
      changed.preset = null;
      return List.of(changed);
    }
  }

  @Retention(RetentionPolicy.RUNTIME)
  @JacksonAnnotationsInside
  @JsonSerialize(using = ToStringSerializer.class)
  public @interface AsText {}

  public static class Texts {
    @JsonSerialize(using = ToStringSerializer.class) public Long id = 9007199254740993L;
    @JsonSerialize(using = ToStringSerializer.class) public long primitive = 3;
    @JsonSerialize(using = ToStringSerializer.class) public BigDecimal price = new BigDecimal("1.50");
    @JsonFormat(shape = JsonFormat.Shape.STRING) public Long shaped = 4L;
    @JsonFormat(shape = JsonFormat.Shape.STRING) public int small = 5;
    @JsonFormat(shape = JsonFormat.Shape.STRING) public BigDecimal amount = new BigDecimal("2.50");
    @AsText public Integer bundled = 6;
  }

  public static class Dates {
    @JsonFormat(pattern = "yyyy-MM-dd HH:mm:ss", timezone = "GMT+8") public Date local = new Date(1700000000000L);
    @JsonFormat(pattern = "yyyy-MM-dd") public Date day = new Date(86400000L);
    public Date plain = new Date(5);
  }

  public static final class Sku {
    private String code = "s1";

    @JsonValue public String code() { return code; }
  }

  public static final class Quantity {
    @JsonValue private int count = 3;
  }

  public static class OpenId {
    @JsonValue public String id = "o1";
  }

  public static final class LongId {
    @JsonValue public Long id = 8L;
  }

  public static class Values {
    public Sku sku = new Sku();
    public Quantity quantity = new Quantity();
    public List<Sku> skus = new ArrayList<>(List.of(sku));
    public OpenId open = new OpenId();
  }

  public static class LongValue {
    public LongId id = new LongId();
  }
}
