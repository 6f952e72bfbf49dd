package peers;

import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;

/** Parses the rows under a header into flat arrays, laid out for {@link Descent}. No array is reused. */
record LabelledBlocks(int width, int blockRows) implements Scan<double[]> {
  @Override
  public Cursor<double[]> open(InputStream stream, long from, long to) throws IOException {
    Lines lines = new Lines(stream, from, to);
    Cells cells = new Cells();
    if (from == 0) {
      lines.next();
    }
    return () -> {
      double[] block = new double[blockRows * width];
      int length = 0;
      for (; length < block.length && lines.next(); length += width) {
        cells.reset(lines.buffer, lines.start, lines.end);
        parseRow(cells, block, length);
      }
      return length == 0 ? null : length == block.length ? block : Arrays.copyOf(block, length);
    };
  }

  private void parseRow(Cells cells, double[] block, int at) {
    for (int j = 1; j < width; j++) {
      block[at + j] = cells.nextDouble();
    }
    block[at] = cells.nextDouble();
  }
}
