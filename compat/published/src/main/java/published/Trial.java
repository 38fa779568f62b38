package published;

import com.fasterxml.jackson.databind.*;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.netty.buffer.*;
import java.io.*;
import java.util.*;
import org.instancio.Instancio;
import org.instancio.settings.*;
import org.redisson.client.codec.Codec;
import org.redisson.codec.*;

/**
 * "SEED CLASSES VALUES" fills that many classes of each library with that many values, and prints a
 * line of JSON for each value that a codec round-trips, then an empty line. It then answers each
 * line "NUMBER HEX" with whether those bytes decode to the value with that number.
 */
public final class Trial {
  private record Case(Codec codec, JsonNode dump) {}

  private static final ObjectMapper JSON = new ObjectMapper();
  private static final List<Codec> CODECS = List.of(new Kryo5Codec(), new JsonJacksonCodec());
  private static final List<Case> CASES = new ArrayList<>();
  private static final Settings SETTINGS = Settings.create()
      .set(Keys.MAX_DEPTH, 4).set(Keys.COLLECTION_MIN_SIZE, 0).set(Keys.COLLECTION_MAX_SIZE, 3)
      .set(Keys.MAP_MIN_SIZE, 0).set(Keys.MAP_MAX_SIZE, 3).set(Keys.ARRAY_MIN_LENGTH, 0).set(Keys.ARRAY_MAX_LENGTH, 3)
      .set(Keys.STRING_NULLABLE, true).set(Keys.STRING_ALLOW_EMPTY, true).set(Keys.STRING_TYPE, StringType.ALPHANUMERIC)
      .set(Keys.LONG_MIN, Long.MIN_VALUE / 2).set(Keys.LONG_MAX, Long.MAX_VALUE / 2).set(Keys.INTEGER_MIN, -10_000)
      .lock();

  private Trial() {}

  public static void main(String[] args) throws Exception {
    PrintStream out = new PrintStream(new FileOutputStream(FileDescriptor.out), true, "UTF-8");
    // Some libraries print.
    System.setOut(System.err);
    long seed = Long.parseLong(args[0]);
    for (Library library : Library.ALL) {
      for (Class<?> type : library.choose(seed, Integer.parseInt(args[1]))) {
        Random seeds = new Random(seed + type.getName().hashCode());
        for (int n = Integer.parseInt(args[2]); n > 0; n--) {
          for (ObjectNode line : cases(type, seeds.nextLong())) out.println(line.set("jars", JSON.valueToTree(library.jars())).toString());
        }
      }
    }
    out.println();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      String[] words = line.split(" ");
      out.println(verdict(CASES.get(Integer.parseInt(words[0])), ByteBufUtil.decodeHexDump(words[1])));
    }
    System.exit(0);
  }

  private static List<ObjectNode> cases(Class<?> type, long seed) {
    List<ObjectNode> lines = new ArrayList<>();
    for (Codec codec : CODECS) {
      try {
        Object value = Instancio.of(type).withSettings(SETTINGS).withSeed(seed).create();
        ByteBuf buffer = codec.getValueEncoder().encode(value);
        byte[] bytes = ByteBufUtil.getBytes(buffer);
        buffer.release();
        Case made = new Case(codec, Dump.of(value));
        if (value == null || !verdict(made, bytes).equals("equal")) continue;
        Dump dump = new Dump(codec instanceof JsonJacksonCodec jackson ? jackson.getObjectMapper() : null);
        ObjectNode line = JSON.createObjectNode().put("codec", codec.getClass().getSimpleName())
            .put("class", type.getName()).put("payload", ByteBufUtil.hexDump(bytes));
        line.set("dump", dump.tree(value, 0));
        lines.add(line.set("classes", JSON.valueToTree(dump.classes)));
        CASES.add(made);
      } catch (Exception | LinkageError | StackOverflowError javaCannot) {
        // Only what Java itself can fill, write and read is asked of Rust.
      }
    }
    return lines;
  }

  private static String verdict(Case original, byte[] bytes) {
    try {
      JsonNode read = Dump.of(original.codec.getValueDecoder().decode(Unpooled.wrappedBuffer(bytes), null));
      return read.equals(original.dump) ? "equal" : "differs at " + difference(original.dump, read);
    } catch (Exception e) {
      return "throws " + e.toString().replaceAll("\\s+", " ");
    }
  }

  private static String difference(JsonNode was, JsonNode is) {
    for (var member : was.properties()) {
      JsonNode other = is.get(member.getKey());
      if (other != null && !other.equals(member.getValue())) return member.getKey() + "/" + difference(member.getValue(), other);
    }
    for (int i = 0; was.isArray() && was.size() == is.size() && i < was.size(); i++) {
      if (!was.get(i).equals(is.get(i))) return i + "/" + difference(was.get(i), is.get(i));
    }
    return ": " + was + " became " + is;
  }
}
