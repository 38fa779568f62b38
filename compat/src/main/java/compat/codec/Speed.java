package compat.codec;

import com.shop.Order;
import io.netty.buffer.*;
import java.util.HexFormat;
import java.util.Scanner;
import org.redisson.client.codec.Codec;

/** Prints an order's payload, and then answers each "encode MILLIS" or "decode MILLIS" with a rate. */
public final class Speed {
  private static long sink;

  private Speed() {}

  private interface Work {
    void run() throws Exception;
  }

  /** Takes the codec's class. */
  public static void main(String[] args) throws Exception {
    Codec codec = Vectors.codec(args[0]);
    Order order = Order.sample(1);
    ByteBuf payload = codec.getValueEncoder().encode(order);
    String hex = HexFormat.of().formatHex(ByteBufUtil.getBytes(payload));
    Work encode = () -> {
      ByteBuf bytes = codec.getValueEncoder().encode(order);
      sink += bytes.readableBytes();
      bytes.release();
    };
    Work decode = () -> sink += ((Order) codec.getValueDecoder().decode(payload.readerIndex(0), null)).id;
    // This warms the compiler up.
    rate(encode, 4000);
    rate(decode, 4000);
    System.out.println(hex);
    for (Scanner input = new Scanner(System.in); input.hasNext(); ) {
      System.out.println(rate(input.next().equals("encode") ? encode : decode, input.nextLong()));
    }
    System.out.println(sink);
  }

  private static double rate(Work work, long millis) throws Exception {
    long start = System.nanoTime();
    long count = 0;
    while (System.nanoTime() - start < millis * 1_000_000) {
      for (int n = 0; n < 1000; n++) work.run();
      count += 1000;
    }
    return count * 1e9 / (System.nanoTime() - start);
  }
}
