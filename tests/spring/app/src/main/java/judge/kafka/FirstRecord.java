package judge.kafka;

import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.ApplicationRunner;
import org.springframework.kafka.core.KafkaTemplate;

/** Sends the record on which the Kafka listener gets stuck. */
public record FirstRecord(KafkaTemplate<String, String> template) implements ApplicationRunner {
    @Override
    public void run(ApplicationArguments arguments) throws Exception {
        template.send("orders", "order").get();
    }
}
