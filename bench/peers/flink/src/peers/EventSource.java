package peers;

import static peers.EventGenerator.EPOCH;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.api.common.eventtime.Watermark;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.core.io.SimpleVersionedSerializer;

/**
 * Generates Nexmark's events in one split for each reader. The splits take the epochs in turn.
 * Watermarks follow event time and not the clock, by which a run passes minutes of events a second.
 */
final class EventSource implements Source<Event, EventSource.Split, List<EventSource.Split>> {
  private static final long MAX_DELAY_MILLIS = 4000, WATERMARK_MILLIS = 200;

  private final long events, seed;

  EventSource(long events, long seed) {
    this.events = events;
    this.seed = seed;
  }

  /** The next epoch, and how many splits share the epochs. */
  record Split(long epoch, int splits) implements SourceSplit {
    int reader() {
      return (int) (epoch % splits);
    }

    @Override
    public String splitId() {
      return Integer.toString(reader());
    }
  }

  @Override
  public Boundedness getBoundedness() {
    return Boundedness.BOUNDED;
  }

  @Override
  public SourceReader<Event, Split> createReader(SourceReaderContext context) {
    return new Reader();
  }

  @Override
  public SplitEnumerator<Split, List<Split>> createEnumerator(SplitEnumeratorContext<Split> context) {
    List<Split> all = new ArrayList<>();
    for (int i = 0; i < context.currentParallelism(); i++) {
      all.add(new Split(i, context.currentParallelism()));
    }
    return new Enumerator(context, all);
  }

  @Override
  public SplitEnumerator<Split, List<Split>> restoreEnumerator(SplitEnumeratorContext<Split> context, List<Split> left) {
    return new Enumerator(context, left);
  }

  @Override
  public SimpleVersionedSerializer<Split> getSplitSerializer() {
    return new SimpleVersionedSerializer<>() {
      @Override
      public int getVersion() {
        return 1;
      }

      @Override
      public byte[] serialize(Split split) {
        return new Splits().serialize(List.of(split));
      }

      @Override
      public Split deserialize(int version, byte[] bytes) {
        return new Splits().deserialize(version, bytes).get(0);
      }
    };
  }

  @Override
  public SimpleVersionedSerializer<List<Split>> getEnumeratorCheckpointSerializer() {
    return new Splits();
  }

  private final class Reader implements SourceReader<Event, Split> {
    private final EventGenerator generator = new EventGenerator(seed);
    private final CompletableFuture<Void> assigned = new CompletableFuture<>();
    private long epoch, watermarkDue;
    private int splits;

    /** Emits a whole epoch, so that the mailbox is polled once for each. */
    @Override
    public InputStatus pollNext(ReaderOutput<Event> out) {
      if (splits == 0) {
        return InputStatus.NOTHING_AVAILABLE;
      }
      long first = epoch * EPOCH;
      if (first >= events) {
        return InputStatus.END_OF_INPUT;
      }
      long now = EventGenerator.timeOf(first);
      if (now >= watermarkDue) {
        out.emitWatermark(new Watermark(now - MAX_DELAY_MILLIS - 1));
        watermarkDue = now + WATERMARK_MILLIS;
      }
      int count = (int) Math.min(EPOCH, events - first);
      for (int place = 0; place < count; place++) {
        out.collect(generator.make(epoch, place), EventGenerator.timeOf(first + place));
      }
      epoch += splits;
      return InputStatus.MORE_AVAILABLE;
    }

    @Override
    public void addSplits(List<Split> given) {
      if (given.size() != 1 || splits != 0) {
        throw new IllegalStateException("a reader takes one split, so the parallelism must not change");
      }
      epoch = given.get(0).epoch;
      splits = given.get(0).splits;
      assigned.complete(null);
    }

    @Override
    public List<Split> snapshotState(long checkpoint) {
      return splits == 0 ? List.of() : List.of(new Split(epoch, splits));
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
      return assigned;
    }

    @Override
    public void start() {}

    @Override
    public void notifyNoMoreSplits() {}

    @Override
    public void close() {}
  }

  private record Enumerator(SplitEnumeratorContext<Split> context, List<Split> left)
      implements SplitEnumerator<Split, List<Split>> {
    @Override
    public void addReader(int reader) {
      for (Split split : List.copyOf(left)) {
        if (split.reader() == reader) {
          left.remove(split);
          context.assignSplit(split, reader);
        }
      }
    }

    @Override
    public void addSplitsBack(List<Split> splits, int reader) {
      left.addAll(splits);
    }

    @Override
    public List<Split> snapshotState(long checkpoint) {
      return List.copyOf(left);
    }

    @Override
    public void start() {}

    @Override
    public void handleSplitRequest(int reader, String host) {}

    @Override
    public void close() {}
  }

  private static final class Splits implements SimpleVersionedSerializer<List<Split>> {
    @Override
    public int getVersion() {
      return 1;
    }

    @Override
    public byte[] serialize(List<Split> splits) {
      ByteBuffer bytes = ByteBuffer.allocate(splits.size() * (Long.BYTES + Integer.BYTES));
      splits.forEach(split -> bytes.putLong(split.epoch).putInt(split.splits));
      return bytes.array();
    }

    @Override
    public List<Split> deserialize(int version, byte[] serialized) {
      List<Split> splits = new ArrayList<>();
      for (ByteBuffer bytes = ByteBuffer.wrap(serialized); bytes.hasRemaining(); ) {
        splits.add(new Split(bytes.getLong(), bytes.getInt()));
      }
      return splits;
    }
  }
}
