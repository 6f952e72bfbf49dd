package peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Serializable;
import java.util.Arrays;

/** Words of at most 64 code points, all below U+10000, grouped by length. */
final class Dictionary implements Serializable {
  static final int MAX_LENGTH = Long.SIZE;

  /** For each length, the letters of its words, one word after another. */
  final char[][] letters = new char[MAX_LENGTH + 1][];

  /** For each length, where its words start in the file, which ascends as their lines do. */
  final int[][] starts = new int[MAX_LENGTH + 1][];

  /** Takes a whole file of distinct words, each with its line end. */
  Dictionary(byte[] file) {
    String text = new String(file, UTF_8);
    int[] counts = new int[MAX_LENGTH + 1];
    for (int start = 0, end; (end = text.indexOf('\n', start)) >= 0; start = end + 1) {
      counts[end - start]++;
    }
    for (int length = 0; length <= MAX_LENGTH; length++) {
      letters[length] = new char[counts[length] * length];
      starts[length] = new int[counts[length]];
    }
    Arrays.fill(counts, 0);
    for (int start = 0, end; (end = text.indexOf('\n', start)) >= 0; start = end + 1) {
      int length = end - start;
      int word = counts[length]++;
      text.getChars(start, end, letters[length], word * length);
      starts[length][word] = start;
    }
  }
}
