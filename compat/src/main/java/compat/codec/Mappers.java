package compat.codec;

import com.alibaba.fastjson2.JSONFactory;
import com.alibaba.fastjson2.JSONReader;
import com.alibaba.fastjson2.JSONWriter;
import com.alibaba.fastjson2.support.redission.JSONCodec;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import java.time.LocalDateTime;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.redisson.client.codec.Codec;
import org.redisson.codec.JsonJacksonCodec;
import org.redisson.codec.TypedJsonJacksonCodec;

/** JSON codecs as applications set them up. */
public final class Mappers {
  private Mappers() {}

  /** A mix-in that puts a value in a pair with its class. */
  @JsonTypeInfo(use = JsonTypeInfo.Id.CLASS)
  private interface Paired {}

  /** Null for a name that is none of these. */
  public static Codec codec(String name) {
    return switch (name) {
      case "typed-visit" -> new TypedJsonJacksonCodec(Producer.Visit.class, iso());
      case "typed-uuid" -> new TypedJsonJacksonCodec(UUID.class);
      case "typed-paired-times" -> new TypedJsonJacksonCodec(Producer.Visit.class, pairing(iso(), LocalDateTime.class));
      case "bare-times" -> new JsonJacksonCodec(iso());
      case "paired-times" -> new JsonJacksonCodec(pairing(iso(), LocalDateTime.class));
      case "paired-numeric-times" -> new JsonJacksonCodec(pairing(numeric(), LocalDateTime.class));
      case "paired-enums" -> new JsonJacksonCodec(pairing(iso(), TimeUnit.class));
      case "fastjson" -> fastjson();
      default -> null;
    };
  }

  private static ObjectMapper numeric() {
    return new ObjectMapper().registerModule(new JavaTimeModule());
  }

  private static ObjectMapper iso() {
    return numeric().disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS);
  }

  private static ObjectMapper pairing(ObjectMapper mapper, Class<?> type) {
    return mapper.addMixIn(type, Paired.class);
  }

  private static Codec fastjson() {
    return new JSONCodec(
        JSONFactory.createWriteContext(JSONWriter.Feature.WriteClassName),
        JSONFactory.createReadContext(JSONReader.autoTypeFilter("compat.")));
  }
}
