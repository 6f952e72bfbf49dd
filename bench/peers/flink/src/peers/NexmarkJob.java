package peers;

import static peers.SlidingSums.COUNT;
import static peers.SlidingSums.END;
import static peers.SlidingSums.KEY;
import static peers.SlidingSums.SIZE;
import static peers.SlidingSums.SLIDE;
import static peers.SlidingSums.SUM;

import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.RichSinkFunction;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.flink.util.Collector;

/** Nexmark's queries 0 to 8 on the DataStream API, as jobs/nexmark defines them. */
final class NexmarkJob {
  private static final String BID_HEADER = "auction,bidder,price,date_time,extra";

  /** Null to discard the rows. */
  private final String folder;

  private NexmarkJob(String folder) {
    this.folder = folder;
  }

  static StreamGraph build(Options options, Configuration cluster) {
    Configuration configuration = new Configuration(cluster);
    configuration.setString("state.backend.type", "hashmap");
    configuration.setString("pipeline.generic-types", "false"); // a type that would need Kryo is an error
    configuration.setString("execution.checkpointing.interval", options.require("--checkpoint-interval"));
    configuration.setString("execution.checkpointing.dir", new File(options.require("--checkpoint-dir")).toURI().toString());

    StreamExecutionEnvironment env = new StreamExecutionEnvironment(configuration);
    EventSource source =
        new EventSource(Long.parseLong(options.require("--events")), Long.parseUnsignedLong(options.get("--seed", "1")));
    new NexmarkJob(options.get("--discard", null) == null ? options.require("--output") : null)
        .answer(options.require("--query"), env.fromSource(source, WatermarkStrategy.noWatermarks(), "events", Types.POJO(Event.class)));
    return env.getStreamGraph();
  }

  private void answer(String query, DataStream<Event> events) {
    switch (query) {
      case "q0" -> write(bids(events), BID_HEADER, NexmarkJob::bidRow);
      case "q1" -> write(
          events.flatMap(new InEuros()),
          BID_HEADER,
          b -> b.auction + "," + b.bidder + "," + number(b.price) + "," + time(b.at) + "," + b.extra);
      case "q2" -> write(prices(events, true), "auction,price", row -> row[0] + "," + row[1]);
      case "q3" -> write(LocalItems.of(events), "name,city,state,auction", row -> row.f0 + "," + row.f1);
      case "q4" -> write(
          SlidingSums.of(Sales.of(events), Sales.CATEGORY, Sales.PRICE),
          "window_start,window_end,category,avg_price",
          row -> windowAndKey(row) + number((double) row[SUM] / row[COUNT]));
      case "q5" -> write(
          Highest.ofEach(SlidingSums.of(prices(events, false), 0, 1), SLIDE, row -> row[COUNT]),
          "window_start,window_end,auction,bids",
          row -> windowAndKey(row) + row[COUNT]);
      case "q6" -> write(
          SellerAverages.of(Sales.of(events)),
          "auction,seller,avg_price",
          row -> row.f0 + "," + row.f1 + "," + number(row.f2));
      case "q7" -> write(Highest.ofEach(bids(events), SIZE, bid -> bid.price), BID_HEADER, NexmarkJob::bidRow);
      case "q8" -> write(
          NewSellers.of(events, SIZE), "id,name,window_start", row -> row.f0 + "," + row.f1 + "," + time(row.f2));
      default -> throw new IllegalArgumentException("--query must be one of q0 to q8, not " + query);
    }
  }

  private static DataStream<Event.Bid> bids(DataStream<Event> events) {
    return events.flatMap(
        (Event e, Collector<Event.Bid> out) -> {
          if (e.kind == Event.BID) {
            out.collect(e.bid);
          }
        },
        Types.POJO(Event.Bid.class));
  }

  /** The auction and price of every bid, or only of those that q2 selects. */
  private static DataStream<long[]> prices(DataStream<Event> events, boolean selected) {
    long[] row = new long[2];
    return events.flatMap(
        (Event e, Collector<long[]> out) -> {
          if (e.kind == Event.BID && (!selected || e.bid.auction % 123 == 0)) {
            row[0] = e.bid.auction;
            row[1] = e.bid.price;
            out.collect(row);
          }
        },
        Packed.TYPE);
  }

  private static final class InEuros implements FlatMapFunction<Event, Event.EuroBid> {
    private transient Event.EuroBid row;

    @Override
    public void flatMap(Event e, Collector<Event.EuroBid> out) {
      if (e.kind == Event.BID) {
        if (row == null) {
          row = new Event.EuroBid();
        }
        row.auction = e.bid.auction;
        row.bidder = e.bid.bidder;
        row.price = (double) e.bid.price * 908 / 1000;
        row.at = e.bid.at;
        row.extra = e.bid.extra;
        out.collect(row);
      }
    }
  }

  private <T> void write(DataStream<T> rows, String header, Format<T> format) {
    if (folder == null) {
      rows.sinkTo(new DiscardingSink<>()).setParallelism(rows.getParallelism());
    } else {
      rows.addSink(new CsvSink<>(folder, header, format)).setParallelism(rows.getParallelism());
    }
  }

  private static String bidRow(Event.Bid b) {
    return b.auction + "," + b.bidder + "," + b.price + "," + time(b.at) + "," + b.extra;
  }

  private static String windowAndKey(long[] row) {
    return time(row[END] - SIZE) + "," + time(row[END]) + "," + row[KEY] + ",";
  }

  // Times and numbers are spelled as Sluice spells them, so that rows can be compared as text.

  private static String time(long millis) {
    return DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(Instant.ofEpochMilli(millis).atOffset(ZoneOffset.UTC));
  }

  private static String number(double value) {
    return BigDecimal.valueOf(value).stripTrailingZeros().toPlainString();
  }

  private interface Format<T> extends Serializable {
    String line(T row);
  }

  /** Is for checking answers: it is never timed, and takes no part in checkpoints. */
  private static final class CsvSink<T> extends RichSinkFunction<T> {
    private final String folder, header;
    private final Format<T> format;
    private transient PartFile part;

    CsvSink(String folder, String header, Format<T> format) {
      this.folder = folder;
      this.header = header;
      this.format = format;
    }

    @Override
    public void open(OpenContext context) throws IOException {
      part = new PartFile(folder, getRuntimeContext().getTaskInfo().getIndexOfThisSubtask(), header);
    }

    @Override
    public void invoke(T row, Context context) throws IOException {
      part.writeLine(format.line(row));
    }

    @Override
    public void finish() throws IOException {
      part.close();
    }
  }
}
