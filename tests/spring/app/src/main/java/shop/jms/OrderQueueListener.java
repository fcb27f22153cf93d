package shop.jms;

import judge.Work;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.stereotype.Component;

@Component
public class OrderQueueListener {
    @JmsListener(destination = "orders")
    public void onOrder(String order) {
        Work.untilInterrupted("jms-listener");
    }
}
