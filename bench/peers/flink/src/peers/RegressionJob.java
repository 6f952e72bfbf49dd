package peers;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import org.apache.flink.api.common.Plan;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.java.DataSet;
import org.apache.flink.api.java.ExecutionEnvironment;
import org.apache.flink.api.java.operators.IterativeDataSet;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.types.Value;

/** Logistic regression: a bulk iteration, with the rows as its constant input. */
@SuppressWarnings("deprecation")
final class RegressionJob {
  /** Each round copies a block out of managed memory, and the copy should stay in the processor's cache. */
  private static final int BLOCK_ROWS = 128;

  private static final String WEIGHTS = "weights";

  private RegressionJob() {}

  static Plan plan(Options options) throws IOException {
    Descent descent = Descent.of(options);
    ExecutionEnvironment env = DataSets.environment();
    IterativeDataSet<double[]> weights =
        env.fromCollection(List.of(new double[descent.width()]), TypeInformation.of(double[].class))
            .iterate(options.iterations());
    DataSets.Input<double[], Block> rows =
        new DataSets.Input<>(
            options.require("--input"), new LabelledBlocks(descent.width(), BLOCK_ROWS), (values, block) -> block.set(values));
    DataSet<double[]> next =
        env.createInput(rows, TypeInformation.of(Block.class))
            .map(new Gradient())
            .withBroadcastSet(weights, WEIGHTS)
            .reduce(Centroids::addTotals)
            .map(new Step(descent))
            .withBroadcastSet(weights, WEIGHTS);
    weights
        .closeWith(next)
        .output(new DataSets.Output<double[]>(options, Descent.HEADER, (last, part) -> part.writeLine(Descent.rows(last))));
    return env.createProgramPlan(options.job);
  }

  /** Rows that are copied in bulk into reused arrays; a {@code double[]} is read number by number into a new one. */
  public static final class Block implements Value {
    private double[] values = {};
    private int length;
    private transient ByteBuffer bytes;

    void set(double[] rows) {
      values = rows;
      length = rows.length;
    }

    @Override
    public void write(DataOutputView out) throws IOException {
      room().asDoubleBuffer().put(values, 0, length);
      out.writeInt(length);
      out.write(bytes.array(), 0, length * Double.BYTES);
    }

    @Override
    public void read(DataInputView in) throws IOException {
      length = in.readInt();
      if (values.length < length) {
        values = new double[length];
      }
      in.readFully(room().array(), 0, length * Double.BYTES);
      bytes.asDoubleBuffer().get(values, 0, length);
    }

    private ByteBuffer room() {
      if (bytes == null || bytes.capacity() < length * Double.BYTES) {
        bytes = ByteBuffer.allocate(length * Double.BYTES).order(ByteOrder.nativeOrder());
      }
      return bytes;
    }
  }

  /** A part of a round, which sees that round's weights. */
  private abstract static class WithWeights<T> extends RichMapFunction<T, double[]> {
    transient double[] weights;

    @Override
    public void open(OpenContext context) {
      weights = getRuntimeContext().<double[]>getBroadcastVariable(WEIGHTS).get(0);
    }
  }

  private static final class Gradient extends WithWeights<Block> {
    @Override
    public double[] map(Block block) {
      return Descent.gradient(weights, block.values, block.length);
    }
  }

  private static final class Step extends WithWeights<double[]> {
    private final Descent descent;

    Step(Descent descent) {
      this.descent = descent;
    }

    @Override
    public double[] map(double[] totals) {
      return descent.step(weights, totals);
    }
  }
}
