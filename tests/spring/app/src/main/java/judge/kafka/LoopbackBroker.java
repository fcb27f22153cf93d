package judge.kafka;

import java.io.IOException;
import java.lang.reflect.Constructor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Properties;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import scala.Option;

/** A one-node Kafka broker. Nothing stops it, so it adds no time to the shutdown being measured. */
public final class LoopbackBroker {
    public LoopbackBroker() throws IOException, ReflectiveOperationException {
        Constructor<?> constructor = KafkaRaftServer.class.getConstructors()[0];
        // Only older brokers take the third argument, a thread name prefix.
        Object[] arguments = {new KafkaConfig(settings(formattedStorage())), Time.SYSTEM, Option.empty()};
        Object server = constructor.newInstance(Arrays.copyOf(arguments, constructor.getParameterCount()));
        ((KafkaRaftServer) server).startup();
    }

    private static Path formattedStorage() throws IOException {
        Path storage = Files.createTempDirectory("kafka");
        Files.writeString(storage.resolve("meta.properties"), "version=1\nnode.id=1\ncluster.id=" + Uuid.randomUuid());
        return storage;
    }

    private static Properties settings(Path storage) {
        String broker = System.getProperty("judge.kafka.broker");
        String controller = System.getProperty("judge.kafka.controller");
        Properties settings = new Properties();
        settings.put("node.id", "1");
        settings.put("process.roles", "broker,controller");
        settings.put("listeners", "PLAINTEXT://" + broker + ",CONTROLLER://" + controller);
        settings.put("advertised.listeners", "PLAINTEXT://" + broker);
        settings.put("controller.listener.names", "CONTROLLER");
        settings.put("controller.quorum.voters", "1@" + controller);
        settings.put("log.dirs", storage.toString());
        settings.put("log.cleaner.enable", "false");
        settings.put("offsets.topic.num.partitions", "1");
        settings.put("offsets.topic.replication.factor", "1");
        settings.put("group.initial.rebalance.delay.ms", "0");
        return settings;
    }
}
