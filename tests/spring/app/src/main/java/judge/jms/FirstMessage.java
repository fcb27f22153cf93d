package judge.jms;

import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.ApplicationRunner;
import org.springframework.jms.core.JmsTemplate;

/** Sends the message on which the JMS listener gets stuck. */
public record FirstMessage(JmsTemplate template) implements ApplicationRunner {
    @Override
    public void run(ApplicationArguments arguments) {
        template.convertAndSend("orders", "order");
    }
}
