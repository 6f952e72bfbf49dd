package peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;

/**
 * One task's search for nearest words, by Myers's bit-parallel edit distance. The word looked up is the pattern.
 *
 * <p>The matrix never falls along the diagonal that ends in its last cell, so a dictionary word is given up as soon as
 * that diagonal passes the best distance so far.
 */
final class Speller {
  static final String HEADER = "word,nearest,distance";

  static final Scan<String> WORDS =
      (stream, from, to) -> {
        Lines lines = new Lines(stream, from, to);
        return () -> lines.next() ? new String(lines.buffer, lines.start, lines.end - lines.start, UTF_8) : null;
      };

  /** Steps taken beyond the first at which a word could be given up, which cost less than mispredicted branches. */
  private static final int SLACK = 1;

  private final Dictionary dictionary;
  private final long[] matches = new long[Character.MAX_VALUE + 1];
  private final long[] diagonal = new long[Dictionary.MAX_LENGTH];
  private int distance;
  private int bestStart;
  private int bestLength;
  private int bestWord;

  Speller(Dictionary dictionary) {
    this.dictionary = dictionary;
  }

  /** Returns the word's row of the output. */
  String lookUp(String word) {
    int size = word.length();
    if (size > Dictionary.MAX_LENGTH) {
      throw new IllegalArgumentException("a word is longer than " + Dictionary.MAX_LENGTH + " letters");
    }
    for (int i = 0; i < size; i++) {
      matches[word.charAt(i)] |= 1L << i;
    }
    distance = Dictionary.MAX_LENGTH;
    bestStart = Integer.MAX_VALUE;
    for (int gap = 0; gap <= distance; gap++) {
      if (size - gap > 0) {
        scan(size, size - gap);
      }
      if (gap > 0 && size + gap <= Dictionary.MAX_LENGTH) {
        scan(size, size + gap);
      }
    }
    for (int i = 0; i < size; i++) {
      matches[word.charAt(i)] = 0;
    }
    return word + ',' + new String(dictionary.letters[bestLength], bestWord * bestLength, bestLength) + ',' + distance;
  }

  private void scan(int size, int length) {
    int[] starts = dictionary.starts[length];
    int gap = Math.abs(size - length);
    for (int step = 0; step < length; step++) {
      int row = size - length + step;
      diagonal[step] = row < 0 ? 0 : 1L << row;
    }
    for (int from = 0; from < starts.length; ) {
      // Only words before the best can win a tie with it.
      int to = Arrays.binarySearch(starts, bestStart);
      to = to < 0 ? -to - 1 : to;
      int spare = distance - gap;
      if (from >= to) {
        spare--;
        to = starts.length;
      }
      if (spare < 0) {
        return;
      }
      int unchecked = Math.min(length, Math.max(0, length - size) + spare + 1 + SLACK);
      long found = find(dictionary.letters[length], length, from, to, unchecked, spare);
      from = to;
      if (found >= 0) {
        bestWord = (int) found;
        bestLength = length;
        bestStart = starts[bestWord];
        distance = gap + (int) (found >>> 32);
        from = bestWord + 1;
      }
    }
  }

  /** Returns the first word whose diagonal rises at most {@code spare} times, with that count in the high half, or -1. */
  private long find(char[] letters, int length, int from, int to, int unchecked, int spare) {
    long[] matches = this.matches;
    long[] diagonal = this.diagonal;
    for (int word = from, at = from * length; word < to; word++, at += length) {
      // In the first column every cell is one more than that above, which makes its step shorter.
      long same = matches[letters[at]];
      same |= -same;
      long rises = diagonal[0] & ~same;
      long up = same << 1 | ~same & -2L;
      long down = same & 1;
      int step = 1;
      for (; step < length && (step < unchecked || Long.bitCount(rises) <= spare); step++) {
        long match = matches[letters[at + step]] | down;
        same = ((match & up) + up ^ up) | match;
        rises |= diagonal[step] & ~same;
        long notRising = ((same | up) & ~down) << 1;
        up = (same & up) << 1 | notRising & ~same;
        down = same & ~notRising;
      }
      if (Long.bitCount(rises) <= spare) {
        return (long) Long.bitCount(rises) << 32 | word;
      }
    }
    return -1;
  }
}
