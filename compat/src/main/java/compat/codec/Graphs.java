package compat.codec;

import com.shop.Order;
import java.io.Serializable;
import java.lang.reflect.*;
import java.math.*;
import java.net.URI;
import java.time.*;
import java.util.*;
import java.util.concurrent.*;

/** Makes random objects. One seed and profile give the same objects for every codec. */
final class Graphs {
  private static final List<Class<?>> SCALARS = List.of(String.class, Long.class, Integer.class,
      Boolean.class, Double.class, Float.class, Short.class, Byte.class, Character.class, byte[].class);
  private static final List<Class<?>> COMMON = List.of(Order.class, Zoo.Primitives.class,
      Zoo.Values.class, Zoo.Containers.class, Zoo.Grids.class, Zoo.Generic.class, Zoo.Message.class,
      Zoo.Envelope.class, Zoo.LongRelay.class, Zoo.Annotated.class, Date.class, BigDecimal.class);
  private static final String[] LETTERS = {"a", "Z", "7", " ", "é", "订", "😀", "\"", "\\", "\n", "\0", "/"};

  private final Random random;
  private final String profile;
  private final List<Class<?>> roots = new ArrayList<>(COMMON);

  /** The profile leaves out what a codec cannot write. */
  Graphs(String profile, long seed) {
    this.random = new Random(seed);
    this.profile = profile;
    switch (profile) {
      case "scalars" -> roots.clear();
      case "serial" -> roots.add(Zoo.Times.class);
      case "kryo" -> roots.addAll(List.of(Zoo.Times.class, Zoo.Modern.class, Zoo.Point.class));
      case "json3" -> roots.add(Zoo.Holder.class);
      default -> {}
    }
    roots.addAll(profile.equals("scalars") ? SCALARS : List.of(String.class, Long.class));
  }

  Object next() throws ReflectiveOperationException {
    return make(pick(roots), Map.of(), 0);
  }

  private <T> T pick(List<T> options) {
    return options.get(random.nextInt(options.size()));
  }

  private long number() {
    return random.nextLong() >> random.nextInt(64);
  }

  private String string() {
    int length = pick(List.of(0, 1, 2, 5, 9, 32, 33, 63, 64, 257));
    if (profile.equals("scalars") && random.nextInt(20) == 0) length = 65535 + random.nextInt(3);
    int letters = random.nextBoolean() ? 4 : LETTERS.length;
    StringBuilder text = new StringBuilder();
    while (length-- > 0) text.append(LETTERS[random.nextInt(letters)]);
    return new String(text.toString().toCharArray());
  }

  private Object nullable(Type type, Map<Type, Type> scope, int depth) throws ReflectiveOperationException {
    boolean primitive = type instanceof Class<?> c && c.isPrimitive();
    return !primitive && random.nextInt(7) < depth - 1 + random.nextInt(2) ? null : make(type, scope, depth);
  }

  private Object make(Type type, Map<Type, Type> scope, int depth) throws ReflectiveOperationException {
    if (type instanceof TypeVariable<?> v) return make(scope.get(v) == Object.class ? v.getBounds()[0] : scope.get(v), Map.of(), depth);
    if (type instanceof WildcardType w) return make(w.getUpperBounds()[0], scope, depth);
    Class<?> raw = (Class<?>) (type instanceof ParameterizedType p ? p.getRawType() : type);
    Type[] args = type instanceof ParameterizedType p
        ? p.getActualTypeArguments() : new Type[] {Object.class, Object.class};
    if (raw == Object.class || raw == Serializable.class) {
      List<Class<?>> other = List.of(pick(roots), List.class, Zoo.Color.class, Zoo.Square.class, UUID.class, Map.class);
      Object any = make(pick(random.nextBoolean() ? SCALARS : other), Map.of(), depth + 1);
      return raw.isInstance(any) ? any : string();
    }
    if (raw == Number.class) return make(pick(List.of(Long.class, Integer.class, BigDecimal.class)), scope, depth);
    if (raw == Zoo.Shape.class) return make(pick(List.of(Zoo.Circle.class, Zoo.Square.class)), scope, depth);
    if (raw.isEnum()) return pick(List.of(raw.getEnumConstants()));
    if (raw == Optional.class) return Optional.ofNullable(nullable(args[0], scope, depth + 1));
    if (raw.isArray()) {
      Object array = Array.newInstance(raw.getComponentType(), random.nextInt(raw == boolean[].class ? 20 : 4));
      for (int i = 0; i < Array.getLength(array); i++) Array.set(array, i, nullable(raw.getComponentType(), scope, depth + 1));
      return array;
    }
    if (Collection.class.isAssignableFrom(raw)) return collection(raw, raw == Zoo.Tags.class ? String.class : args[0], scope, depth + 1);
    if (Map.class.isAssignableFrom(raw)) return map(raw, args, scope, depth + 1);
    return raw.isPrimitive() || raw.getName().startsWith("java.") ? value(raw) : object(raw, args, scope, depth + 1);
  }

  @SuppressWarnings({"unchecked", "rawtypes"})
  private Object collection(Class<?> raw, Type element, Map<Type, Type> scope, int depth) throws ReflectiveOperationException {
    List<Object> items = new ArrayList<>();
    for (int n = random.nextInt(4); n > 0; n--) items.add(raw == List.class ? nullable(element, scope, depth) : make(element, scope, depth));
    if (raw == EnumSet.class) {
      EnumSet set = EnumSet.noneOf((Class) element);
      set.addAll(items);
      return set;
    }
    if (raw == Set.class) return pick(List.of(new HashSet<>(items), new LinkedHashSet<>(items), new TreeSet<>(items), Collections.emptySet()));
    if (raw != List.class) {
      Collection<Object> made = (Collection<Object>) raw.getConstructor().newInstance();
      made.addAll(items);
      return made;
    }
    return switch (random.nextInt(10)) {
      case 0 -> new LinkedList<>(items);
      case 1 -> Arrays.asList(items.toArray());
      case 2 -> items.isEmpty() ? Collections.emptyList() : Collections.singletonList(items.get(0));
      case 3 -> items.contains(null) || items.isEmpty() ? items : List.copyOf(items);
      case 4 -> new CopyOnWriteArrayList<>(items);
      case 5 -> new Vector<>(items);
      case 6 -> profile.equals("serial") ? Collections.unmodifiableList(items) : items;
      default -> items;
    };
  }

  private Object map(Class<?> raw, Type[] args, Map<Type, Type> scope, int depth) throws ReflectiveOperationException {
    Map<Object, Object> map = new LinkedHashMap<>();
    for (int n = random.nextInt(4); n > 0; n--) {
      // Jackson leaves out an entry whose value is null.
      Object value = profile.startsWith("json") ? make(args[1], scope, depth + 1) : nullable(args[1], scope, depth);
      map.put(make(args[0] == Object.class ? String.class : args[0], scope, depth), value);
    }
    return switch (raw == TreeMap.class ? 0 : random.nextInt(6)) {
      case 0 -> new TreeMap<>(map);
      case 1 -> map;
      case 2 -> map.containsValue(null) ? map : new ConcurrentHashMap<>(map);
      case 3 -> map.containsValue(null) || map.size() != 1 ? map : Map.copyOf(map);
      default -> new HashMap<>(map);
    };
  }

  private Object object(Class<?> raw, Type[] args, Map<Type, Type> outer, int depth) throws ReflectiveOperationException {
    if (raw.isRecord()) {
      List<Object> values = new ArrayList<>();
      for (RecordComponent part : raw.getRecordComponents()) values.add(nullable(part.getGenericType(), Map.of(), depth));
      return raw.getConstructors()[0].newInstance(values.toArray());
    }
    Object object = raw.getConstructor().newInstance();
    for (Class<?> level = raw; level != Object.class; level = level.getSuperclass()) {
      Map<Type, Type> scope = new HashMap<>();
      Type[] parameters = level.getTypeParameters();
      for (int i = 0; i < parameters.length; i++) scope.put(parameters[i], outer.getOrDefault(args[i], args[i]));
      for (Field field : level.getDeclaredFields()) {
        if (!Modifier.isStatic(field.getModifiers())) field.set(object, nullable(field.getGenericType(), scope, depth));
      }
      if (level.getGenericSuperclass() instanceof ParameterizedType p) args = p.getActualTypeArguments();
      outer = scope;
    }
    return object;
  }

  private Object value(Class<?> type) {
    Instant instant = Instant.ofEpochSecond(number() >> 24, pick(List.of(0, 120_000_000, 5_000, 999_999_999)));
    ZoneOffset offset = ZoneOffset.ofTotalSeconds(pick(List.of(0, 28800, -12600, 3601)));
    ZoneId zone = pick(List.of(offset, ZoneId.of("Asia/Shanghai"), ZoneId.of("UTC")));
    OffsetDateTime time = instant.atOffset(offset);
    if (random.nextBoolean()) time = time.withSecond(0).withMinute(random.nextInt(2));
    // JDK 17 prints some numbers with a needless digit, so these have few.
    double real = pick(List.of(0.0, -0.0, 1e10, 1.5e-7, Double.NaN, random.nextInt(100_000) / 100.0, -0.25));
    return switch (type.getSimpleName().toLowerCase(Locale.ROOT)) {
      case "boolean" -> random.nextBoolean();
      case "byte" -> (byte) number();
      case "short" -> (short) number();
      case "int", "integer" -> (int) number();
      case "long" -> number();
      case "char", "character" -> pick(List.of('a', '订', '\0', 'é'));
      case "float" -> (float) real;
      case "double" -> real;
      case "string" -> string();
      case "date" -> new Date(number() >> 22);
      case "timestamp" -> new java.sql.Timestamp(number() >> 22);
      case "biginteger" -> new BigInteger(BigInteger.valueOf(number()).pow(1 + random.nextInt(3)).toString());
      case "bigdecimal" -> new BigDecimal(BigInteger.valueOf(number()).pow(1 + random.nextInt(3)), random.nextInt(30) - 3);
      case "uuid" -> new UUID(random.nextLong(), random.nextLong());
      case "uri" -> URI.create("urn:order:" + number());
      case "currency" -> Currency.getInstance(pick(List.of("CNY", "EUR")));
      case "instant" -> instant;
      case "duration" -> Duration.ofSeconds(number(), instant.getNano());
      case "period" -> Period.of(random.nextInt(3) - 1, random.nextInt(20), (int) number());
      case "localdate" -> time.toLocalDate();
      case "localtime" -> time.toLocalTime();
      case "localdatetime" -> time.toLocalDateTime();
      case "offsettime" -> time.toOffsetTime();
      case "offsetdatetime" -> time;
      case "zoneddatetime" -> time.atZoneSameInstant(zone);
      case "zoneid" -> zone;
      case "year" -> Year.from(time);
      case "yearmonth" -> YearMonth.from(time);
      case "monthday" -> MonthDay.from(time);
      default -> throw new IllegalArgumentException(type.getName());
    };
  }
}
