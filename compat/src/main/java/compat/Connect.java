package compat;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.URI;
import java.util.Arrays;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.StringCodec;
import org.redisson.config.Config;

/** Opens Redisson with its own defaults, apart from the address and, on request, the codec. */
final class Connect {
  private Connect() {}

  /**
   * The URL's scheme is redis, redis+cluster or redis+sentinel. For one server, its query is a prefix
   * for all names. The codec is default or string.
   */
  static RedissonClient to(String url, String codec) {
    Config config = new Config();
    if (codec.equals("string")) {
      config.setCodec(StringCodec.INSTANCE);
    }
    URI uri = URI.create(url);
    String[] nodes =
        Arrays.stream(uri.getAuthority().split(",")).map(node -> "redis://" + node).toArray(String[]::new);
    switch (uri.getScheme()) {
      case "redis+cluster" -> config.useClusterServers().addNodeAddress(nodes);
      case "redis+sentinel" ->
          config
              .useSentinelServers()
              .setMasterName(uri.getPath().substring(1))
              .setCheckSentinelsList(false)
              .addSentinelAddress(nodes);
      default -> config.useSingleServer().setAddress(url.split("\\?")[0]);
    }
    if (uri.getQuery() != null) {
      putBeforeNames(config, uri.getQuery());
    }
    return Redisson.create(config);
  }

  /** By reflection, since NameMapper and its setter have moved between versions. */
  private static void putBeforeNames(Config config, String prefix) {
    for (Object settings : new Object[] {config, config.useSingleServer()}) {
      for (Method setter : settings.getClass().getMethods()) {
        if (setter.getName().equals("setNameMapper")) {
          Class<?> type = setter.getParameterTypes()[0];
          InvocationHandler mapper = (proxy, method, arguments) -> {
            String name = (String) arguments[0];
            return method.getName().equals("map") ? prefix + name : name.substring(prefix.length());
          };
          try {
            setter.invoke(settings, Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, mapper));
          } catch (ReflectiveOperationException failure) {
            throw new IllegalStateException(failure);
          }
        }
      }
    }
  }
}
