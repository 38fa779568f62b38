package compat.codec;

import io.netty.buffer.*;
import java.io.*;
import java.lang.reflect.*;
import java.math.*;
import java.util.*;
import org.redisson.client.codec.Codec;

/**
 * Judges what Rust writes in Marshalling and JDK serialization. Like {@link Vectors}, it answers each
 * line of stdin, "COMMAND CODEC ARGUMENT...", with one line.
 */
public final class Serial {
  private static final HexFormat HEX = HexFormat.of();

  private Serial() {}

  public static void main(String[] args) throws IOException {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      try {
        System.out.println(answer(line.split(" ")));
      } catch (Exception e) {
        System.out.println("error " + e.toString().replace('\n', ' '));
      }
    }
  }

  private static String answer(String[] words) throws Exception {
    Codec codec = Vectors.codec(words[1]);
    StringJoiner all = new StringJoiner(" ");
    switch (words[0]) {
      case "versions" -> {
        for (String name : List.of(words).subList(2, words.length)) {
          ObjectStreamClass found = ObjectStreamClass.lookup(Class.forName(name));
          if (found != null) all.add("serial " + name + " " + found.getSerialVersionUID() + ";");
        }
      }
      case "plain" -> {
        Graphs graphs = new Graphs("serial", Long.parseLong(words[2]));
        for (int n = Integer.parseInt(words[3]); n > 0; n--) all.add(encode(codec, plain(graphs.next())));
      }
      case "cases" -> {
        for (Object value : SerialCases.named(words[2])) all.add(encode(codec, value));
      }
      case "equal" -> all.add(String.valueOf(equal(decode(codec, words[2]), decode(codec, words[3]))));
      default -> throw new IllegalArgumentException(words[0]);
    }
    return all.toString();
  }

  private static String encode(Codec codec, Object value) throws IOException {
    ByteBuf bytes = codec.getValueEncoder().encode(value);
    String hex = HEX.formatHex(ByteBufUtil.getBytes(bytes));
    bytes.release();
    return hex;
  }

  private static Object decode(Codec codec, String hex) throws IOException {
    return codec.getValueDecoder().decode(Unpooled.wrappedBuffer(HEX.parseHex(hex)), null);
  }

  /** The fields that the application's own classes declare. */
  private static List<Field> fields(Object value) {
    List<Field> fields = new ArrayList<>();
    for (Class<?> level = value.getClass(); !isJdk(level) && !(value instanceof Enum); level = level.getSuperclass()) {
      for (Field field : level.getDeclaredFields()) {
        field.setAccessible(true);
        if (!Modifier.isStatic(field.getModifiers())) fields.add(field);
      }
    }
    return fields;
  }

  private static boolean isJdk(Class<?> type) {
    return type.getName().startsWith("java.");
  }

  private static boolean isView(Object value) {
    return value.getClass().getName().contains("$Unmodifiable");
  }

  private static List<Object> elements(Object array) {
    List<Object> elements = new ArrayList<>();
    for (int i = 0; i < Array.getLength(array); i++) elements.add(Array.get(array, i));
    return elements;
  }

  /** Equal all the way down, and of the same classes. A view may have become what it showed. */
  private static boolean equal(Object javas, Object ours) throws IllegalAccessException {
    if (javas == null || ours == null) return javas == ours;
    if (javas.getClass() != ours.getClass() && !isView(javas)) return false;
    if (javas.getClass().isArray()) return equal(elements(javas), elements(ours));
    if (javas instanceof Set<?>) return javas.equals(ours) && ours.equals(javas);
    if (javas instanceof Collection<?> items) {
      Iterator<?> others = ((Collection<?>) ours).iterator();
      for (Object item : items) {
        if (!others.hasNext() || !equal(item, others.next())) return false;
      }
      return !others.hasNext();
    }
    if (javas instanceof Map<?, ?> map) {
      Map<?, ?> other = (Map<?, ?>) ours;
      for (Map.Entry<?, ?> entry : map.entrySet()) {
        if (!other.containsKey(entry.getKey()) || !equal(entry.getValue(), other.get(entry.getKey()))) return false;
      }
      return map.size() == other.size();
    }
    // The first have no `equals`, and a URL's looks its host up.
    if (javas instanceof CharSequence || javas instanceof java.net.URL) return javas.toString().equals(ours.toString());
    if (isJdk(javas.getClass()) || javas instanceof Enum || javas instanceof Date) return javas.equals(ours);
    for (Field field : fields(javas)) {
      if (!equal(field.get(javas), field.get(ours))) return false;
    }
    return true;
  }

  /** The same value with no history: each container is made with no arguments and then filled. */
  @SuppressWarnings("unchecked")
  private static Object plain(Object value) throws ReflectiveOperationException {
    if (value == null) return null;
    String name = value.getClass().getName();
    if (value instanceof BigInteger n) return n.bitLength() < 64 ? BigInteger.valueOf(n.longValue()) : n;
    if (value instanceof BigDecimal n) return n.equals(BigDecimal.ZERO) ? BigDecimal.ZERO : new BigDecimal(n.toString());
    if (value instanceof Object[] array) {
      for (int i = 0; i < array.length; i++) array[i] = plain(array[i]);
    } else if (value instanceof Collection<?> items && !name.contains("$Empty")) {
      List<Object> copies = new ArrayList<>();
      for (Object item : items) copies.add(plain(item));
      if (isView(value) || name.startsWith("java.util.Arrays$")) return copies;
      if (name.contains("$Singleton")) return Collections.singletonList(copies.get(0));
      if (name.contains("Immutable")) return List.copyOf(copies);
      Collection<Object> made = (Collection<Object>) value.getClass().getConstructor().newInstance();
      for (Object copy : copies) made.add(copy);
      return made;
    } else if (value instanceof Map<?, ?> map) {
      boolean immutable = name.contains("Immutable");
      Map<Object, Object> made = immutable ? new HashMap<>() : (Map<Object, Object>) value.getClass().getConstructor().newInstance();
      for (Map.Entry<?, ?> entry : map.entrySet()) made.put(entry.getKey(), plain(entry.getValue()));
      return immutable ? Map.copyOf(made) : made;
    } else if (!value.getClass().isArray()) {
      for (Field field : fields(value)) field.set(value, plain(field.get(value)));
    }
    return value;
  }
}
