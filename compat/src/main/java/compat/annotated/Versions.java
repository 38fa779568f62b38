package compat.annotated;

import java.io.*;
import java.util.*;
import java.util.function.Supplier;

/** Classes that get their serialVersionUID in each possible way, and some that write themselves. */
@SuppressWarnings("serial")
public final class Versions {
  private Versions() {}

  public static class Declared implements Serializable {
    private static final long serialVersionUID = -4271938120398123L;
  }

  public static class Narrow implements Serializable {
    static final int serialVersionUID = 7;
  }

  public static class Initialised implements Serializable {
    private static final long serialVersionUID;

    static { serialVersionUID = 99; }
  }

  public static class NotFinal implements Serializable {
    static long serialVersionUID = 3;
  }

  public static class Inheriting extends Declared {}

  protected abstract static class Busy implements Comparable<Busy>, Serializable, Cloneable {
    static final List<String> SHARED = new ArrayList<>();
    private static int hidden;
    private transient int skipped;
    protected transient volatile long[][] 数量;
    private Map<String, Date> dates;

    Busy(int number) {}
    protected Busy(String... words) {}
    private Busy() {}

    @Override public synchronized int compareTo(Busy other) { return 0; }
    abstract void run(Date date);
    native void run(int number);
    static Supplier<String> lambda() { return () -> "x"; }
  }

  private static final class Hidden implements Serializable {}

  public class Inner implements Serializable {}

  public static class Listed extends ArrayList<String> {}

  public record Pair(int left, int right) implements Serializable {}

  public record Versioned(int left) implements Serializable {
    private static final long serialVersionUID = 5;
  }

  public static class Plain {}

  public static class Writing implements Serializable {
    private void writeObject(ObjectOutputStream out) throws IOException { out.writeInt(1); }
  }

  public static class Replacer {
    protected Object writeReplace() { return "other"; }
  }

  public static class Replaced extends Replacer implements Serializable {}

  public static class External implements Externalizable {
    @Override public void writeExternal(ObjectOutput out) {}
    @Override public void readExternal(ObjectInput in) {}
  }

  public static class Persistent implements Serializable {
    private static final ObjectStreamField[] serialPersistentFields = {};
  }

  public static class Random implements Serializable {
    private static final long serialVersionUID = "x".hashCode();
  }
}
