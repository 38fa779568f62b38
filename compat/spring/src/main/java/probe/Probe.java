package probe;

import io.netty.buffer.ByteBufUtil;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.Codec;
import org.redisson.config.Config;
import org.redisson.spring.starter.RedissonAutoConfigurationCustomizer;
import org.springframework.beans.BeansException;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

/**
 * Writes down the config that Redisson's starter builds, and stops the starter before it connects.
 *
 * <p>Without arguments it starts once, as any service does, and writes {@code service.config} and
 * {@code service.payload}. With arguments it starts once on each of those files, and writes
 * {@code FILE.config} and {@code FILE.payload}. The payload is a string in the config's codec.
 */
@EnableAutoConfiguration
public class Probe {
    private Config built;

    @Bean
    RedissonAutoConfigurationCustomizer stopBeforeConnecting() {
        return config -> {
            built = config;
            throw new IllegalStateException("the config is all that is needed");
        };
    }

    public static void main(String[] files) throws IOException {
        if (files.length == 0) {
            write("service", start());
        }
        for (String file : files) {
            write(file, start("--spring.config.location=file:" + file));
        }
    }

    private static Config start(String... arguments) {
        SpringApplicationBuilder service = new SpringApplicationBuilder(Probe.class)
                .web(WebApplicationType.NONE)
                .bannerMode(Banner.Mode.OFF)
                .lazyInitialization(true)
                .properties("logging.level.root=error", "spring.data.redis.repositories.enabled=false");
        try (ConfigurableApplicationContext context = service.run(arguments)) {
            Probe probe = context.getBean(Probe.class);
            try {
                context.getBean(RedissonClient.class);
            } catch (BeansException stopped) {
                if (probe.built == null) {
                    throw stopped;
                }
            }
            return probe.built;
        }
    }

    private static void write(String name, Config config) throws IOException {
        // The copy has this version's default codec, if the config names none.
        Codec codec = new Config(config).getCodec();
        byte[] payload = ByteBufUtil.getBytes(codec.getValueEncoder().encode("order-17"));
        Files.write(Path.of(name + ".payload"), payload);
        config.setCodec(null);
        Files.writeString(Path.of(name + ".config"), config.toYAML());
    }
}
