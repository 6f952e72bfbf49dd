package peers;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.Serializable;
import java.util.Arrays;

/**
 * Divides the sort's keys into ranges of about equal size. It samples by seeking, where the engines'
 * own range partitioners pass over the whole input.
 */
final class KeyRanges implements Serializable {
  private static final int SAMPLES = 10_000;

  private final long[] bounds;

  KeyRanges(String path, int ranges) throws IOException {
    long[] sample = new long[SAMPLES];
    try (RandomAccessFile file = new RandomAccessFile(path, "r")) {
      long records = file.length() / SortRecords.LENGTH;
      byte[] key = new byte[SortRecords.KEY_LENGTH];
      for (int i = 0; i < SAMPLES; i++) {
        file.seek(records * i / SAMPLES * SortRecords.LENGTH);
        file.readFully(key);
        sample[i] = SortRecords.prefix(key);
      }
    }
    Arrays.sort(sample);
    bounds = new long[ranges - 1];
    Arrays.setAll(bounds, i -> sample[(i + 1) * SAMPLES / ranges]);
  }

  int count() {
    return bounds.length + 1;
  }

  int of(long prefix) {
    int found = Arrays.binarySearch(bounds, prefix);
    return found < 0 ? ~found : found;
  }
}
