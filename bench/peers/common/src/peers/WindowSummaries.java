package peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Serializable;
import java.time.Instant;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Summarises rows of sensor, epoch milliseconds and value in tumbling windows. A summary is four
 * doubles: count, minimum, maximum and sum.
 */
final class WindowSummaries implements Aggregation {
  static final long WINDOW_MILLIS = 5 * 60 * 1000;
  static final int WIDTH = 4;
  static final String HEADER = "sensor,window_start,window_end,count,min,max,sum,avg";

  /** Formats summaries as CSV, and each window's bounds only once. */
  static final class Formatter implements Serializable {
    private final Map<Long, String> bounds = new HashMap<>();

    String row(String sensor, long start, double[] summaries, int at) {
      String window =
          bounds.computeIfAbsent(
              start, t -> Instant.ofEpochMilli(t) + "," + Instant.ofEpochMilli(t + WINDOW_MILLIS));
      double count = summaries[at];
      double sum = summaries[at + 3];
      return sensor + ',' + window + ',' + (long) count + ',' + summaries[at + 1] + ','
          + summaries[at + 2] + ',' + sum + ',' + sum / count;
    }
  }

  /** Keyed by the window's start in eight bytes, then the sensor. */
  private final KeyTable summaries = new KeyTable(WIDTH);

  private final Cells cells = new Cells();
  private byte[] key = new byte[64];

  static void combine(double[] into, int at, double count, double min, double max, double sum) {
    boolean first = into[at] == 0;
    into[at] += count;
    into[at + 1] = first ? min : Math.min(into[at + 1], min);
    into[at + 2] = first ? max : Math.max(into[at + 2], max);
    into[at + 3] += sum;
  }

  @Override
  public void add(byte[] bytes, int from, int to) {
    cells.reset(bytes, from, to);
    int sensorLength = cells.skip() - from;
    if (!cells.nextStartsWithDigit()) {
      return; // the header
    }
    long start = cells.nextLong() / WINDOW_MILLIS * WINDOW_MILLIS;
    double value = cells.nextDouble();
    if (key.length < sensorLength + 2 * Long.BYTES) {
      key = new byte[sensorLength + 2 * Long.BYTES];
    }
    KeyTable.LONGS.set(key, 0, start);
    System.arraycopy(bytes, from, key, Long.BYTES, sensorLength);
    int at = summaries.find(key, 0, Long.BYTES + sensorLength);
    combine(summaries.values, at, 1, value, value, value);
  }

  @Override
  public byte[][] take() {
    return summaries.pack();
  }

  @Override
  public void merge(byte[] packed) {
    summaries.merge(
        packed,
        (at, in) ->
            combine(summaries.values, at, in.getDouble(), in.getDouble(), in.getDouble(), in.getDouble()));
  }

  @Override
  public String header() {
    return HEADER;
  }

  @Override
  public Iterator<String> rows() {
    Formatter formatter = new Formatter();
    return IntStream.range(0, summaries.size()).mapToObj(i -> row(formatter, i)).iterator();
  }

  private String row(Formatter formatter, int number) {
    int from = summaries.keyStart(number) + Long.BYTES;
    long start = (long) KeyTable.LONGS.get(summaries.keys, from - Long.BYTES);
    String sensor = new String(summaries.keys, from, summaries.keyStart(number + 1) - from, UTF_8);
    return formatter.row(sensor, start, summaries.values, number * WIDTH);
  }
}
