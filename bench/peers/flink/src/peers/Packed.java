package peers;

import java.io.IOException;
import java.util.Arrays;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.api.common.typeinfo.TypeInformation;

/**
 * Records and state as arrays of longs, which Flink serializes with neither the boxes of tuples nor
 * the reflection of POJOs. An array that grows keeps where its contents end in its first cell.
 */
final class Packed {
  static final TypeInformation<long[]> TYPE = PrimitiveArrayTypeInfo.LONG_PRIMITIVE_ARRAY_TYPE_INFO;

  private Packed() {}

  static ValueState<long[]> state(RuntimeContext context, String name) {
    return context.getState(new ValueStateDescriptor<>(name, TYPE));
  }

  /**
   * Adds cells at the end of a state's value, which is null or has a header of some cells. The heap
   * backend sees changes to the array that is returned.
   */
  static long[] extend(ValueState<long[]> state, long[] value, int header, int cells) throws IOException {
    if (value == null) {
      value = new long[header + cells];
      value[0] = header;
      state.update(value);
    } else if (value[0] + cells > value.length) {
      value = Arrays.copyOf(value, 2 * value.length);
      state.update(value);
    }
    value[0] += cells;
    return value;
  }
}
