package peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.stream.DoubleStream;

/** Reads the cells of one line at a time, straight from its bytes. */
final class Cells {
  /** Up to this many digits, a decimal is the quotient of two exact doubles. */
  private static final int EXACT_DIGITS = 15;

  private static final double[] POWERS_OF_TEN =
      DoubleStream.iterate(1, power -> power * 10).limit(EXACT_DIGITS + 1).toArray();

  private final char separator;
  private byte[] bytes;
  private int at;
  private int to;

  Cells() {
    this(',');
  }

  Cells(char separator) {
    this.separator = separator;
  }

  void reset(byte[] bytes, int from, int to) {
    this.bytes = bytes;
    this.at = from;
    this.to = to;
  }

  /** Passes over the next cell, and returns where it ends. */
  int skip() {
    int i = at;
    while (i < to && bytes[i] != separator) {
      i++;
    }
    at = i + 1;
    return i;
  }

  void skip(int count) {
    for (int i = 0; i < count; i++) {
      skip();
    }
  }

  boolean nextEquals(byte[] text) {
    int from = at;
    return Arrays.equals(bytes, from, skip(), text, 0, text.length);
  }

  /** Reads a cell's digits alone: 1995-03-15 is 19950315, and 12.50 is 1250. */
  long nextDigits() {
    long value = 0;
    int i = at;
    for (; !endsCell(i); i++) {
      if (isDigit(bytes[i])) {
        value = value * 10 + (bytes[i] - '0');
      }
    }
    at = i + 1;
    return value;
  }

  boolean nextStartsWithDigit() {
    return at < to && isDigit(bytes[at]);
  }

  long nextLong() {
    long value = 0;
    int i = at;
    for (; i < to && isDigit(bytes[i]); i++) {
      value = value * 10 + (bytes[i] - '0');
    }
    if (!endsCell(i)) {
      return Long.parseLong(nextText());
    }
    at = i + 1;
    return value;
  }

  double nextDouble() {
    int sign = at < to && bytes[at] == '-' ? 1 : 0;
    int i = at + sign;
    long mantissa = 0;
    for (; i < to && isDigit(bytes[i]); i++) {
      mantissa = mantissa * 10 + (bytes[i] - '0');
    }
    int wholeDigits = i - at - sign;
    int decimals = 0;
    if (i < to && bytes[i] == '.') {
      for (i++; i < to && isDigit(bytes[i]); i++, decimals++) {
        mantissa = mantissa * 10 + (bytes[i] - '0');
      }
    }
    if (!endsCell(i) || wholeDigits == 0 || wholeDigits + decimals > EXACT_DIGITS) {
      return Double.parseDouble(nextText());
    }
    at = i + 1;
    return mantissa * (1 - 2 * sign) / POWERS_OF_TEN[decimals];
  }

  private String nextText() {
    int from = at;
    return new String(bytes, from, skip() - from, UTF_8);
  }

  private boolean endsCell(int i) {
    return i == to || bytes[i] == separator;
  }

  private static boolean isDigit(byte b) {
    return b >= '0' && b <= '9';
  }
}
