package peers;

import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.api.common.Plan;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.java.DataSet;
import org.apache.flink.api.java.ExecutionEnvironment;
import org.apache.flink.types.StringValue;

/** The nearest dictionary word for each word. The dictionary is broadcast as one record and indexed once. */
@SuppressWarnings("deprecation")
final class SpellingJob {
  private static final String DICTIONARY = "dictionary";

  private SpellingJob() {}

  static Plan plan(Options options) {
    ExecutionEnvironment env = DataSets.environment();
    DataSet<byte[]> dictionary =
        env.fromElements(options.require("--dictionary"))
            .map(file -> Files.readAllBytes(Path.of(file)))
            .setParallelism(1);
    DataSets.Filler<String, StringValue> filler = (word, value) -> value.setValue(word);
    env.createInput(
            new DataSets.Input<>(options.require("--input"), Speller.WORDS, filler), TypeInformation.of(StringValue.class))
        .map(new LookUp())
        .withBroadcastSet(dictionary, DICTIONARY)
        .output(new DataSets.Output<>(options, Speller.HEADER, (row, part) -> part.writeLine(row)));
    return env.createProgramPlan(options.job);
  }

  private static final class LookUp extends RichMapFunction<StringValue, String> {
    private transient Speller speller;

    @Override
    public void open(OpenContext context) {
      speller =
          new Speller(
              getRuntimeContext()
                  .<byte[], Dictionary>getBroadcastVariableWithInitializer(
                      DICTIONARY, files -> new Dictionary(files.iterator().next())));
    }

    @Override
    public String map(StringValue word) {
      return speller.lookUp(word.getValue());
    }
  }
}
