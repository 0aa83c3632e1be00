// What only Kafka's own client can do for the tests. It obeys a command on each line, and answers "ok".

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;

public class Client {
  public static void main(String[] arguments) throws Exception {
    Map<String, Object> settings =
        Map.of("bootstrap.servers", arguments[0], "transactional.id", "interop", "transaction.timeout.ms", 600_000);
    try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
        var admin = Admin.create(settings)) {
      producer.initTransactions();
      var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
      for (String line; (line = input.readLine()) != null; ) {
        String[] words = line.split("\t");
        switch (words[0]) {
          case "begin" -> producer.beginTransaction();
          case "send" -> producer.send(new ProducerRecord<>(words[1], words[2], words[3]));
          case "flush" -> producer.flush();
          case "commit" -> producer.commitTransaction();
          case "abort" -> producer.abortTransaction();
          case "expire" -> {
            var before = RecordsToDelete.beforeOffset(Long.parseLong(words[2]));
            admin.deleteRecords(Map.of(new TopicPartition(words[1], 0), before)).all().get();
          }
          default -> throw new IllegalArgumentException(line);
        }
        System.out.println("ok");
      }
    }
  }
}
