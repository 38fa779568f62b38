package compat.shop;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.jsontype.impl.LaissezFaireSubTypeValidator;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import com.fasterxml.jackson.datatype.jsr310.deser.LocalDateTimeDeserializer;
import com.fasterxml.jackson.datatype.jsr310.ser.LocalDateTimeSerializer;
import compat.DelayedQueues;
import compat.codec.Mappers;
import java.io.*;
import java.lang.reflect.*;
import java.text.SimpleDateFormat;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.*;
import java.util.concurrent.TimeUnit;
import org.redisson.Redisson;
import org.redisson.api.*;
import org.redisson.client.codec.Codec;
import org.redisson.codec.JsonJacksonCodec;
import org.redisson.codec.TypedJsonJacksonCodec;
import org.redisson.config.Config;

/** The shop's Java side. It answers each line of stdin, "VERB CODEC QUEUE SAMPLE", with one line. */
@SuppressWarnings("deprecation") // Redisson deprecates the very queue that is under test.
public final class Service {
  private static final String PATTERN = "yyyy-MM-dd HH:mm:ss";

  private Service() {}

  public static void main(String[] args) throws IOException {
    Config config = new Config();
    config.useSingleServer().setAddress(args[0]).setConnectionMinimumIdleSize(1);
    RedissonClient redisson = Redisson.create(config);
    Map<String, Codec> codecs = new HashMap<>();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      String[] words = line.split(" ");
      try {
        if (!codecs.containsKey(words[1])) codecs.put(words[1], codec(words[1]));
        RBlockingQueue<Object> ready = redisson.getBlockingQueue(words[2], codecs.get(words[1]));
        System.out.println(answer(words[0], redisson, ready, sample(words[3])));
      } catch (Exception failure) {
        System.out.println("error " + failure.toString().replace('\n', ' '));
      }
    }
    Runtime.getRuntime().halt(0);
  }

  private static Object answer(String verb, RedissonClient redisson, RBlockingQueue<Object> ready, Object sample)
      throws Exception {
    switch (verb) {
      case "offer" -> DelayedQueues.open(redisson, ready).offer(sample, 1, TimeUnit.HOURS);
      case "put" -> ready.put(sample);
      case "remove" -> {
        return DelayedQueues.open(redisson, ready).remove(sample);
      }
      case "take" -> {
        DelayedQueues.open(redisson, ready);
        String taken = describe(ready.poll(30, TimeUnit.SECONDS));
        return taken.equals(describe(sample)) ? "same" : taken;
      }
      default -> throw new IllegalArgumentException(verb);
    }
    return "done";
  }

  /** A name with a dot is a class that a test has compiled. */
  private static Object sample(String name) throws ReflectiveOperationException {
    return name.contains(".") ? Class.forName(name).getConstructor().newInstance() : Shop.sample(name);
  }

  public static Codec codec(String name) throws ReflectiveOperationException {
    Codec own = Mappers.codec(name);
    if (own != null) return own;
    ObjectMapper mapper = new ObjectMapper();
    if (name.equals("time-module")) return new JsonJacksonCodec(mapper.registerModule(new JavaTimeModule()));
    if (!name.startsWith("arrays")) {
      return Class.forName("org.redisson.codec." + name).asSubclass(Codec.class).getConstructor().newInstance();
    }
    // The settings of RuoYi-Vue-Plus. Its earlier versions have a pattern for a Date as well.
    DateTimeFormatter formatter = DateTimeFormatter.ofPattern(PATTERN);
    JavaTimeModule times = new JavaTimeModule();
    times.addSerializer(LocalDateTime.class, new LocalDateTimeSerializer(formatter));
    times.addDeserializer(LocalDateTime.class, new LocalDateTimeDeserializer(formatter));
    mapper.registerModule(times);
    if (name.equals("arrays-dates")) mapper.setDateFormat(new SimpleDateFormat(PATTERN));
    mapper.setTimeZone(TimeZone.getTimeZone("GMT+8"));
    mapper.setVisibility(PropertyAccessor.ALL, JsonAutoDetect.Visibility.ANY);
    mapper.activateDefaultTyping(LaissezFaireSubTypeValidator.instance, ObjectMapper.DefaultTyping.NON_FINAL);
    return new TypedJsonJacksonCodec(Object.class, mapper);
  }

  /** Equal for values that Java's code cannot tell apart by `equals` or by a cast to a class of its own. */
  private static String describe(Object value) throws IllegalAccessException {
    if (value == null) return "null";
    if (value instanceof Date date) return "date " + date.getTime();
    boolean isJdk = value.getClass().getName().startsWith("java.");
    List<String> parts = new ArrayList<>();
    if (value instanceof Map<?, ?> map) {
      for (Map.Entry<?, ?> entry : map.entrySet()) parts.add(describe(entry.getKey()) + "=" + describe(entry.getValue()));
    } else if (value instanceof Collection<?> items) {
      for (Object item : items) parts.add(describe(item));
    } else if (isJdk || value instanceof Enum) {
      return value.getClass().getSimpleName() + " " + value;
    } else {
      for (Field field : value.getClass().getFields()) parts.add(field.getName() + "=" + describe(field.get(value)));
    }
    if (!(value instanceof List)) Collections.sort(parts);
    return (isJdk ? "" : value.getClass().getSimpleName()) + parts;
  }
}
