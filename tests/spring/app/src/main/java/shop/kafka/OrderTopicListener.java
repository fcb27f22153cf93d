package shop.kafka;

import judge.Work;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.stereotype.Component;

@Component
public class OrderTopicListener {
    @KafkaListener(topics = "orders", groupId = "shop", properties = "auto.offset.reset=earliest")
    public void onOrder(String order) {
        Work.forever("kafka-listener");
    }
}
