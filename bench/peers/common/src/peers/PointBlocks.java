package peers;

import java.util.Arrays;

/** Parses points into flat arrays of many points each, the form in which they are cached. */
final class PointBlocks implements LineFolder<double[]> {
  private static final int BLOCK_POINTS = 1 << 15;

  private final Cells cells = new Cells();
  private final int dimension;
  private final double[] block;
  private int length;

  PointBlocks(int dimension) {
    this.dimension = dimension;
    block = new double[BLOCK_POINTS * dimension];
  }

  @Override
  public void add(byte[] bytes, int from, int to) {
    cells.reset(bytes, from, to);
    for (int axis = 0; axis < dimension; axis++) {
      block[length++] = cells.nextDouble();
    }
  }

  @Override
  public boolean isFull() {
    return length == block.length;
  }

  @Override
  public double[] take() {
    double[] points = Arrays.copyOf(block, length);
    length = 0;
    return points;
  }
}
