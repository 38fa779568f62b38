package published;

import java.io.*;
import java.lang.reflect.*;
import java.util.*;
import java.util.jar.*;

/** A published jar, the package of its data classes, and the jars that those classes need. */
record Library(String artifact, String dataPackage, List<String> needs) {
  static final List<Library> ALL = List.of(
      new Library("aws-java-sdk-sns", "com.amazonaws.services.sns.model.", List.of("aws-java-sdk-core")),
      new Library("slack-api-model", "com.slack.api.model.", List.of()),
      new Library("weixin-java-pay", "com.github.binarywang.wxpay.bean.", List.of()),
      new Library("telegrambots-meta", "org.telegram.telegrambots.meta.api.objects.", List.of()),
      new Library("docker-java-api", "com.github.dockerjava.api.model.", List.of()),
      new Library("powerjob-common", "tech.powerjob.common.", List.of()),
      new Library("gitlab4j-models", "org.gitlab4j.api.models.", List.of()),
      new Library("joda-time", "org.joda.time.", List.of()));

  /** The paths of its own jar, and then of those that it needs. */
  List<String> jars() {
    List<String> jars = new ArrayList<>(List.of(jar(artifact)));
    needs.forEach(name -> jars.add(jar(name)));
    return jars;
  }

  private static String jar(String artifact) {
    return Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
        .filter(path -> new File(path).getName().matches(artifact + "-[0-9].*")).findFirst().orElseThrow();
  }

  /** The first data classes after a shuffle, so that nothing but the seed chooses them. */
  List<Class<?>> choose(long seed, int count) throws IOException {
    List<String> names = new ArrayList<>();
    try (JarFile jar = new JarFile(jar(artifact))) {
      jar.stream().map(entry -> entry.getName().replace('/', '.'))
          .filter(name -> name.startsWith(dataPackage) && name.endsWith(".class"))
          .sorted().forEach(name -> names.add(name.substring(0, name.lastIndexOf('.'))));
    }
    Collections.shuffle(names, new Random(seed));
    return names.stream().flatMap(name -> dataClass(name).stream()).limit(count).toList();
  }

  /** A public, concrete class with a field, and neither an enum, an exception nor a builder. */
  private static Optional<Class<?>> dataClass(String name) {
    try {
      Class<?> type = Class.forName(name, false, Library.class.getClassLoader());
      boolean isData = Modifier.isPublic(type.getModifiers()) && !Modifier.isAbstract(type.getModifiers())
          && !type.isEnum() && !Throwable.class.isAssignableFrom(type) && !name.endsWith("Builder")
          && !Dump.fields(type).isEmpty();
      return isData ? Optional.of(type) : Optional.empty();
    } catch (ClassNotFoundException | LinkageError lacksAnOptionalJar) {
      return Optional.empty();
    }
  }
}
