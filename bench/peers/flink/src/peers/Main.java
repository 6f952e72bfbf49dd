package peers;

import java.io.File;
import org.apache.flink.api.dag.Pipeline;
import org.apache.flink.client.FlinkPipelineTranslationUtil;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;

/** The benchmark's jobs on Flink, in a mini-cluster. */
public final class Main {
  private Main() {}

  public static void main(String[] args) throws Exception {
    Options options = new Options(args);
    Configuration configuration = configuration(options);
    MiniClusterConfiguration shape =
        new MiniClusterConfiguration.Builder()
            .setConfiguration(configuration)
            .setCommonBindAddress("127.0.0.1")
            .setNumSlotsPerTaskManager(Options.CORES)
            .build();
    try (MiniCluster cluster = new MiniCluster(shape)) {
      cluster.start();
      long start = System.nanoTime();
      Pipeline pipeline =
          switch (options.job) {
            case "greenbuildings-streaming" -> StreamingJob.build(options, configuration);
            case "nexmark" -> NexmarkJob.build(options, configuration);
            case "kafkacopy" -> KafkaJob.build(options, configuration);
            case "kmeans" -> BatchJobs.kmeans(options);
            case "levenshtein" -> SpellingJob.plan(options);
            case "logreg" -> RegressionJob.plan(options);
            case "sort" -> SortJob.plan(options);
            case "tpch-q3" -> QueryJob.plan(options);
            case "pagerank" -> GraphJobs.pagerank(options);
            case "components" -> GraphJobs.components(options);
            default -> BatchJobs.aggregate(options);
          };
      cluster.executeJobBlocking(
          FlinkPipelineTranslationUtil.getJobGraph(Main.class.getClassLoader(), pipeline, configuration, Options.CORES));
      options.finish(start);
    }
  }

  private static Configuration configuration(Options options) {
    Configuration configuration = new Configuration();
    for (String address :
        new String[] {
          "jobmanager.rpc.address", "jobmanager.bind-host",
          "taskmanager.host", "taskmanager.bind-host",
          "rest.address", "rest.bind-address"
        }) {
      configuration.setString(address, "127.0.0.1");
    }
    configuration.setString("rest.bind-port", "0");
    configuration.setString("web.submit.enable", "false");
    configuration.setString("restart-strategy.type", "none");
    configuration.setString("parallelism.default", Integer.toString(Options.CORES));
    configuration.setString("pipeline.object-reuse", "true");
    if (options.job.equals("kmeans")) {
      // The points are smaller as doubles than as text, and their cache gets half of this memory.
      long bytes = 2 * new File(options.require("--input")).length() + (16 << 20);
      configuration.setString("taskmanager.memory.managed.size", Long.toString(bytes));
    } else if (options.get("--state", "").equals("rocksdb")) {
      configuration.setString("taskmanager.memory.managed.size", "512m");
    }
    options.settings().forEach(configuration::setString);
    return configuration;
  }
}
