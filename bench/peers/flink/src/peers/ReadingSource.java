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
    private final Lines lines;

    LineReader(FSDataInputStream stream, long splitEnd) throws IOException {
      this.stream = stream;
      lines = new Lines(stream, stream.getPos(), splitEnd);
    }

    @Override
    public Tuple3<String, Long, Double> read() throws IOException {
      while (lines.next()) {
        cells.reset(lines.buffer, lines.start, lines.end);
        int sensorEnd = cells.skip();
        if (cells.nextStartsWithDigit()) { // not the header
          String sensor = new String(lines.buffer, lines.start, sensorEnd - lines.start, UTF_8);
          return Tuple3.of(sensor, cells.nextLong(), cells.nextDouble());
        }
      }
      return null;
    }

    @Override
    public void close() throws IOException {
      stream.close();
    }
  }
}
