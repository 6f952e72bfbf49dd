package peers;

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** The sort's input: records of a fixed length that start with their key. */
final class SortRecords implements Scan<byte[]> {
  static final int LENGTH = 100;
  static final int KEY_LENGTH = 10;

  private static final int BUFFER_RECORDS = 640;
  private static final VarHandle BIG_ENDIAN =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);

  /** The key's first eight bytes, as a signed number that sorts as they do. */
  static long prefix(byte[] record) {
    return (long) BIG_ENDIAN.get(record, 0) ^ Long.MIN_VALUE;
  }

  @Override
  public Cursor<byte[]> open(InputStream stream, long from, long to) throws IOException {
    long first = (from + LENGTH - 1) / LENGTH;
    stream.skipNBytes(first * LENGTH - from);
    return new Cursor<>() {
      private final byte[] buffer = new byte[BUFFER_RECORDS * LENGTH];
      private final byte[] record = new byte[LENGTH];
      private long left = (to + LENGTH - 1) / LENGTH - first;
      private int at = buffer.length;

      @Override
      public byte[] next() throws IOException {
        if (left-- <= 0) {
          return null;
        }
        if (at == buffer.length) {
          stream.readNBytes(buffer, 0, buffer.length);
          at = 0;
        }
        System.arraycopy(buffer, at, record, 0, LENGTH);
        at += LENGTH;
        return record;
      }
    };
  }
}
