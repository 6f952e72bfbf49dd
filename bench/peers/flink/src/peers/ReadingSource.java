package peers;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple3;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.file.src.FileSource;
import org.apache.flink.connector.file.src.FileSourceSplit;
import org.apache.flink.connector.file.src.assigners.SimpleSplitAssigner;
import org.apache.flink.connector.file.src.reader.StreamFormat;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.Path;

/**
 * Reads a file of sensor, timestamp and value in parallel. Flink's own line format cannot be split,
 * and makes a String of every line.
 */
final class ReadingSource implements StreamFormat<Tuple3<String, Long, Double>> {
  private static final long SPLIT_BYTES = 16 << 20;

  static FileSource<Tuple3<String, Long, Double>> of(String file) {
    return FileSource.forRecordStreamFormat(new ReadingSource(), new Path(file))
        .setFileEnumerator(() -> (paths, atLeast) -> splits(file))
        .setSplitAssigner(SimpleSplitAssigner::new)
        .build();
  }

  /**
   * Lists the splits last first, since the assigner takes from the end. Each reader then moves only
   * forward in the file, so no record falls behind its watermark.
   */
  private static Collection<FileSourceSplit> splits(String file) {
    long size = new File(file).length();
    List<FileSourceSplit> splits = new ArrayList<>();
    for (long start = 0; start < size; start += SPLIT_BYTES) {
      long length = Math.min(SPLIT_BYTES, size - start);
      splits.add(0, new FileSourceSplit(Long.toString(start), new Path(file), start, length, 0, size));
    }
    return splits;
  }

  @Override
  public LineReader createReader(Configuration config, FSDataInputStream stream, long fileLength, long splitEnd)
      throws IOException {
    return new LineReader(stream, splitEnd);
  }

  /** Flink restores a reader that reports no position by skipping the records it had read. */
  @Override
  public LineReader restoreReader(
      Configuration config, FSDataInputStream stream, long offset, long fileLength, long splitEnd) {
    throw new UnsupportedOperationException("readers report no position");
  }

  @Override
  public boolean isSplittable() {
    return true;
  }

  @Override
  public TypeInformation<Tuple3<String, Long, Double>> getProducedType() {
    return Types.TUPLE(Types.STRING, Types.LONG, Types.DOUBLE);
  }

  /** Reads the lines that start after its split's first byte, up to the next split's first byte. */
  static final class LineReader implements Reader<Tuple3<String, Long, Double>> {
    private final FSDataInputStream stream;
    private final Cells cells = new Cells();
    private final byte[] buffer = new byte[1 << 16];
    private int next; // where the next line starts in the buffer
    private int filled;
    private long left; // bytes from there to the split's end

    LineReader(FSDataInputStream stream, long splitEnd) throws IOException {
      this.stream = stream;
      left = splitEnd - stream.getPos();
      if (stream.getPos() > 0) {
        consume(lineEnd());
      }
    }

    @Override
    public Tuple3<String, Long, Double> read() throws IOException {
      while (left >= 0) {
        int to = lineEnd();
        int from = next;
        consume(to);
        cells.reset(buffer, from, to);
        int sensorEnd = cells.skip();
        if (cells.nextStartsWithDigit()) { // not the header
          String sensor = new String(buffer, from, sensorEnd - from, UTF_8);
          return Tuple3.of(sensor, cells.nextLong(), cells.nextDouble());
        }
      }
      return null;
    }

    private void consume(int lineEnd) {
      left -= lineEnd + 1 - next;
      next = lineEnd + 1;
    }

    /** Brings the whole of the next line into the buffer, and returns where it ends. */
    private int lineEnd() throws IOException {
      while (true) {
        for (int i = next; i < filled; i++) {
          if (buffer[i] == '\n') {
            return i;
          }
        }
        filled -= next;
        if (filled == buffer.length) {
          throw new IOException("a line is longer than " + buffer.length + " bytes");
        }
        System.arraycopy(buffer, next, buffer, 0, filled);
        next = 0;
        int count = stream.read(buffer, filled, buffer.length - filled);
        if (count < 0) {
          buffer[filled] = '\n';
          return filled++;
        }
        filled += count;
      }
    }

    @Override
    public void close() throws IOException {
      stream.close();
    }
  }
}
