package peers;

import java.util.Arrays;

/** A growing list of unboxed longs. */
final class LongList {
  private long[] values = new long[4];
  private int size;

  LongList add(long value) {
    if (size == values.length) {
      values = Arrays.copyOf(values, 2 * size);
    }
    values[size++] = value;
    return this;
  }

  LongList addAll(LongList other) {
    for (int i = 0; i < other.size; i++) {
      add(other.values[i]);
    }
    return this;
  }

  long[] toArray() {
    return Arrays.copyOf(values, size);
  }
}
