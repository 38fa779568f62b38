package compat;

import java.net.URI;
import java.util.Arrays;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.StringCodec;
import org.redisson.config.Config;

/** Opens Redisson with its own defaults, apart from the address and, on request, the codec. */
final class Connect {
  private Connect() {}

  /** The URL's scheme is redis, redis+cluster or redis+sentinel; the codec is default or string. */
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
      default -> config.useSingleServer().setAddress(url);
    }
    return Redisson.create(config);
  }
}
