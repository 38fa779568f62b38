package compat.annotated;

import com.fasterxml.jackson.annotation.*;
import java.util.*;

/** Classes whose methods decide what Jackson writes. */
public final class Getters {
  private Getters() {}

  public static class Derived {
    public String code = "0";

    public boolean isSuccess() { return code.equals("0"); }
    public int getLength() { return code.length(); }
    public String isNotBoolean() { return code; }
    boolean isNotPublic() { return true; }
    public static boolean isStatic() { return true; }
  }

  /** As Lombok's @Data makes it. */
  public static class Member {
    private boolean isVip = true;
    private boolean active;
    private Boolean isNew = false;
    private Boolean verified = true;
    private String xPos = "x";
    private String URL = "u";
    private String eTag = "e";

    public boolean isVip() { return isVip; }
    public void setVip(boolean vip) { isVip = vip; }
    public boolean isActive() { return active; }
    public Boolean getIsNew() { return isNew; }
    public boolean isVerified() { return verified != null && verified; }
    public String getXPos() { return xPos; }
    public String getURL() { return URL; }
    public String geteTag() { return eTag; }
  }

  public static class Renamed {
    private String mName = "n";
    private String secret = "s";
    private String inner = "i";
    private boolean httpOk = true;
    private List<String> lazy = new ArrayList<>(List.of("a"));

    public String getName() { return mName; }
    @JsonIgnore public String getSecret() { return secret; }
    @JsonGetter("outer") public String getInner() { return inner; }
    @JsonProperty public String label() { return "label of " + mName; }
    public boolean isHTTPOk() { return httpOk; }
    public List<String> getLazy() {
      if (lazy == null) lazy = new ArrayList<>();
      return lazy;
    }
  }

  public static class BySetter {
    private String note = "n";

    public String getNote() { return note; }
    @JsonProperty("remark") public void setNote(String note) { this.note = note; }
  }

  public interface Identified<T> {
    @JsonProperty("_id") T getId();
    default boolean isStored() { return getId() != null; }
    @JsonIgnore default boolean isHidden() { return true; }
  }

  public abstract static class Entity<T> implements Identified<T> {
    protected T id;
    public String kind = "entity";
    private boolean deleted = true;

    @Override public T getId() { return id; }
    public boolean isGone() { return deleted; }
    @JsonProperty public List<T> getIds() { return new ArrayList<>(List.of(id)); }
  }

  public static class Customer extends Entity<Long> {
    public int kind = 2;

    public Customer() { id = 7L; }
  }

  public static class Transients {
    public transient String dropped = "d";
    @JsonProperty public transient String kept = "k";
    private transient boolean cached = true;

    public boolean isCached() { return cached; }
  }

  @JsonAutoDetect(fieldVisibility = JsonAutoDetect.Visibility.NONE,
      getterVisibility = JsonAutoDetect.Visibility.NON_PRIVATE,
      isGetterVisibility = JsonAutoDetect.Visibility.NONE)
  public static class Detected {
    public String unseen = "u";
    private String seen = "s";

    String getSeen() { return seen; }
    public boolean isOpen() { return true; }
  }

  public static class Accessed {
    @JsonProperty(access = JsonProperty.Access.WRITE_ONLY) public String password = "p";
    @JsonProperty(access = JsonProperty.Access.READ_ONLY) public String token = "t";
    @JsonBackReference public Accessed parent;
    public Context context = new Context();
  }

  @JsonIgnoreType
  public static class Context {
    public int depth;
  }

  public record Line(long quantity, @JsonProperty("sku_id") String sku, @JsonIgnore String memo) {
    public boolean isBulk() { return quantity > 9; }
  }

  public static class Basket {
    public Line line = new Line(10, "s", "m");
  }
}
