package peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.text.Normalizer;
import java.util.Arrays;
import java.util.Iterator;
import java.util.stream.IntStream;

/** Counts runs of letters, marks and digits, lower-cased by code point and then put in NFC. */
final class WordCounts implements Aggregation {
  /** The lower case of each ASCII letter and digit; 0 for other ASCII. */
  private static final byte[] ASCII_LOWER = new byte[128];

  private static final int MARKS =
      1 << Character.NON_SPACING_MARK
          | 1 << Character.COMBINING_SPACING_MARK
          | 1 << Character.ENCLOSING_MARK;

  static {
    for (int c = 0; c < ASCII_LOWER.length; c++) {
      ASCII_LOWER[c] = (byte) (Character.isLetterOrDigit(c) ? Character.toLowerCase(c) : 0);
    }
  }

  private final KeyTable counts = new KeyTable(1);
  private byte[] word = new byte[256];

  @Override
  public void add(byte[] bytes, int from, int to) {
    if (word.length < to - from + Long.BYTES) {
      word = new byte[2 * (to - from) + Long.BYTES];
    }
    byte[] word = this.word;
    for (int i = from; i < to; i++) {
      int length = 0;
      for (byte lower; i < to && bytes[i] >= 0 && (lower = ASCII_LOWER[bytes[i]]) != 0; i++) {
        word[length++] = lower;
      }
      if (i < to && bytes[i] < 0) {
        i = addUnicode(bytes, i - length, to);
      } else if (length > 0) {
        count(word, length);
      }
    }
  }

  /** Counts the words before the next ASCII separator, and returns where that is. */
  private int addUnicode(byte[] bytes, int from, int to) {
    int end = from;
    while (end < to && (bytes[end] < 0 || ASCII_LOWER[bytes[end]] != 0)) {
      end++;
    }
    String text = new String(bytes, from, end - from, UTF_8);
    StringBuilder lower = new StringBuilder();
    for (int i = 0; i <= text.length(); ) {
      int c = i < text.length() ? text.codePointAt(i) : ' ';
      i += Character.charCount(c);
      if (Character.isLetterOrDigit(c) || (MARKS >> Character.getType(c) & 1) != 0) {
        lower.appendCodePoint(Character.toLowerCase(c));
      } else if (!lower.isEmpty()) {
        byte[] normal = Normalizer.normalize(lower, Normalizer.Form.NFC).getBytes(UTF_8);
        count(Arrays.copyOf(normal, normal.length + Long.BYTES), normal.length);
        lower.setLength(0);
      }
    }
    return end;
  }

  private void count(byte[] bytes, int length) {
    int at = counts.find(bytes, 0, length);
    counts.values[at]++;
  }

  @Override
  public byte[][] take() {
    return counts.pack();
  }

  @Override
  public void merge(byte[] packed) {
    counts.merge(packed, (at, partial) -> counts.values[at] += partial.getDouble());
  }

  @Override
  public String header() {
    return "word,count";
  }

  @Override
  public Iterator<String> rows() {
    return IntStream.range(0, counts.size()).mapToObj(this::row).iterator();
  }

  private String row(int number) {
    int from = counts.keyStart(number);
    String text = new String(counts.keys, from, counts.keyStart(number + 1) - from, UTF_8);
    return text + ',' + (long) counts.values[number];
  }
}
