package compat.annotated;

import io.netty.buffer.ByteBufUtil;
import java.io.ObjectStreamClass;
import java.lang.reflect.*;
import java.util.*;
import org.redisson.client.codec.Codec;

/**
 * "CODEC CLASS..." prints "CLASS HEX" for the samples of each class, and "serial CLASS..." prints
 * "CLASS UID". A class's samples are what its samples() gives, or else one new object.
 */
public final class Samples {
  private Samples() {}

  public static void main(String[] args) throws Exception {
    for (String name : Arrays.asList(args).subList(1, args.length)) {
      Class<?> type = Class.forName(name);
      if (args[0].equals("serial")) {
        ObjectStreamClass serial = ObjectStreamClass.lookup(type);
        System.out.println(name + " " + (serial == null ? "none" : serial.getSerialVersionUID()));
        continue;
      }
      Codec codec = codec(args[0]);
      for (Object sample : samples(type)) {
        System.out.println(name + " " + ByteBufUtil.hexDump(codec.getValueEncoder().encode(sample)));
      }
    }
    System.exit(0);
  }

  /** By reflection, since older Redissons lack some of the codecs. */
  private static Codec codec(String name) throws ReflectiveOperationException {
    Class<?> type = Class.forName("org.redisson.codec." + name.replace(":references", ""));
    if (!name.endsWith(":references")) return (Codec) type.getConstructor().newInstance();
    return (Codec) type.getConstructor(ClassLoader.class, Set.class, boolean.class)
        .newInstance(Samples.class.getClassLoader(), Set.of(), true);
  }

  private static List<?> samples(Class<?> type) throws ReflectiveOperationException {
    for (Method method : type.getDeclaredMethods()) {
      if (method.getName().equals("samples")) {
        method.setAccessible(true);
        return (List<?>) method.invoke(null);
      }
    }
    return List.of(type.getConstructor().newInstance());
  }
}
