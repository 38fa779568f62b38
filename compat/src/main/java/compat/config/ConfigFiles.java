package compat.config;

import java.nio.file.Files;
import java.nio.file.Path;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.StringCodec;
import org.redisson.config.Config;

/**
 * Has Redisson read each config file that is named, and write it again as FILE.written. With a file
 * whose name starts with "live", it also connects and puts that name on the queue of that name.
 */
public final class ConfigFiles {
  private ConfigFiles() {}

  public static void main(String[] files) throws Exception {
    for (String file : files) {
      Path path = Path.of(file);
      Config config = Config.fromYAML(Files.readString(path));
      Files.writeString(Path.of(file + ".written"), config.toYAML());
      String name = path.getFileName().toString();
      if (name.startsWith("live")) {
        RedissonClient client = Redisson.create(config);
        try {
          client.getBlockingQueue(name, StringCodec.INSTANCE).add(name);
        } finally {
          client.shutdown();
        }
      }
    }
  }
}
