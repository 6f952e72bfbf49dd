package peers;

import java.io.IOException;
import java.io.InputStream;

/** A cursor over the lines that start in (from, to] of a file, or in [0, to]. It passes over empty ones. */
final class Lines {
  private static final long ONES = 0x0101010101010101L;
  private static final int CAPACITY = 1 << 16;

  /** The current line lies at [start, end), without its line end. */
  final byte[] buffer = new byte[CAPACITY + Long.BYTES];

  int start;
  int end = -1;

  private final InputStream stream;
  private int filled;
  private long left; // bytes from the next line's start to the split's end

  /** The stream must stand at {@code from}. */
  Lines(InputStream stream, long from, long to) throws IOException {
    this.stream = stream;
    left = to - from;
    if (from > 0) {
      advance();
    }
  }

  boolean next() throws IOException {
    while (left >= 0) {
      advance();
      if (end > start) {
        return true;
      }
    }
    return false;
  }

  private void advance() throws IOException {
    start = end + 1;
    while ((end = findLineEnd()) >= filled) {
      refill();
    }
    left -= end + 1 - start;
  }

  /** Searches eight bytes at a time. A result at or beyond {@code filled} means none. */
  private int findLineEnd() {
    for (int i = start; i < filled; i += Long.BYTES) {
      long word = (long) KeyTable.LONGS.get(buffer, i) ^ '\n' * ONES;
      long zeros = (word - ONES) & ~word & ONES << 7;
      if (zeros != 0) {
        return i + Long.numberOfTrailingZeros(zeros) / Byte.SIZE;
      }
    }
    return filled;
  }

  private void refill() throws IOException {
    filled -= start;
    if (filled == CAPACITY) {
      throw new IOException("a line is longer than " + CAPACITY + " bytes");
    }
    System.arraycopy(buffer, start, buffer, 0, filled);
    start = 0;
    int count = stream.read(buffer, filled, CAPACITY - filled);
    if (count < 0) {
      buffer[filled++] = '\n';
    } else {
      filled += count;
    }
  }
}
