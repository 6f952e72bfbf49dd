package peers;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * An open-addressed table from byte strings to a fixed number of doubles, held in primitive arrays
 * so that a look-up allocates nothing. Keys are numbered from 0 as they first appear.
 */
final class KeyTable {
  static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  /** Merges the values that are next in {@code packed} into those that start at {@code at}. */
  interface Merger {
    void merge(int at, ByteBuffer packed);
  }

  /** Key i's values start at i * width, and are zero at first. Replaced as the table grows. */
  double[] values;

  /** Key i lies at [keyStart(i), keyStart(i + 1)). Replaced as the table grows. */
  byte[] keys = new byte[1 << 12];

  private final int width;
  private int[] starts = new int[1 << 10];
  private long[] slots = new long[1 << 11]; // hash << 32 | number + 1
  private int size;

  KeyTable(int width) {
    this.width = width;
    values = new double[starts.length * width];
  }

  int size() {
    return size;
  }

  int keyStart(int number) {
    return starts[number];
  }

  /** Returns where the key's values start. Eight bytes past it must be readable. */
  int find(byte[] bytes, int from, int to) {
    int hash = hash(bytes, from, to);
    int mask = slots.length - 1;
    for (int i = hash & mask; ; i = (i + 1) & mask) {
      long slot = slots[i];
      if (slot == 0) {
        slots[i] = (long) hash << 32 | (size + 1);
        return append(bytes, from, to) * width;
      }
      int number = (int) slot - 1;
      if ((int) (slot >>> 32) == hash
          && Arrays.equals(keys, starts[number], starts[number + 1], bytes, from, to)) {
        return number * width;
      }
    }
  }

  /** Packs the entries into one array for each reducer, chosen by the key's hash. */
  byte[][] pack() {
    int[] reducerOf = new int[size];
    int[] lengths = new int[Options.CORES];
    for (int i = 0; i < size; i++) {
      // The high bits choose the reducer, since the low bits choose the slot in its table.
      long hash = Integer.toUnsignedLong(hash(keys, starts[i], starts[i + 1]));
      reducerOf[i] = (int) (hash * Options.CORES >>> 32);
      lengths[reducerOf[i]] += Integer.BYTES + starts[i + 1] - starts[i] + width * Double.BYTES;
    }
    ByteBuffer[] packs = Arrays.stream(lengths).mapToObj(ByteBuffer::allocate).toArray(ByteBuffer[]::new);
    for (int i = 0; i < size; i++) {
      int length = starts[i + 1] - starts[i];
      ByteBuffer pack = packs[reducerOf[i]].putInt(length).put(keys, starts[i], length);
      for (int j = 0; j < width; j++) {
        pack.putDouble(values[i * width + j]);
      }
    }
    return Arrays.stream(packs).map(ByteBuffer::array).toArray(byte[][]::new);
  }

  void merge(byte[] packed, Merger merger) {
    ByteBuffer entries = ByteBuffer.wrap(packed);
    while (entries.hasRemaining()) {
      int from = entries.position() + Integer.BYTES;
      int to = from + entries.getInt();
      merger.merge(find(packed, from, to), entries.position(to));
    }
  }

  private int append(byte[] bytes, int from, int to) {
    int end = starts[size] + to - from;
    if (end + Long.BYTES > keys.length) {
      keys = Arrays.copyOf(keys, 2 * (end + Long.BYTES));
    }
    System.arraycopy(bytes, from, keys, starts[size], to - from);
    starts[++size] = end;
    if (size + 1 == starts.length) {
      grow();
    }
    return size - 1;
  }

  private void grow() {
    starts = Arrays.copyOf(starts, 2 * starts.length);
    values = Arrays.copyOf(values, 2 * values.length);
    long[] old = slots;
    slots = new long[2 * old.length];
    int mask = slots.length - 1;
    for (long slot : old) {
      if (slot != 0) {
        int i = (int) (slot >>> 32) & mask;
        while (slots[i] != 0) {
          i = (i + 1) & mask;
        }
        slots[i] = slot;
      }
    }
  }

  private static int hash(byte[] bytes, int from, int to) {
    long hash = 0;
    for (; to - from >= Long.BYTES; from += Long.BYTES) {
      hash = mix(hash ^ (long) LONGS.get(bytes, from));
    }
    long tail = (long) LONGS.get(bytes, from) & ((1L << 8 * (to - from)) - 1);
    return (int) mix(hash ^ tail);
  }

  private static long mix(long bits) {
    long odd = 0x9E3779B97F4A7C15L;
    return bits * odd ^ Math.multiplyHigh(bits, odd);
  }
}
