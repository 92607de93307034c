import java.io.File;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.message.BinaryMessageDecoder;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;

/**
 * Prints Crossfoot's accept topic up to its present end, with Apache's own libraries and schemas/verdict.avsc.
 *
 * <pre>mvn -q compile exec:java -Dexec.args="127.0.0.1:9092 crossfoot.accept ../../schemas/verdict.avsc"</pre>
 */
public class ReadAccepted {
    public static void main(String[] arguments) throws IOException {
        if (arguments.length != 3) {
            System.err.println("usage: ReadAccepted BROKERS TOPIC SCHEMA_FILE");
            System.exit(2);
        }
        // Each record names its schema by a fingerprint. decoder.addSchema teaches it those of other releases.
        var schema = new Schema.Parser().parse(new File(arguments[2]));
        var decoder = new BinaryMessageDecoder<GenericRecord>(GenericData.get(), schema);
        Map<String, Object> settings = Map.of(
                "bootstrap.servers", arguments[0],
                "isolation.level", "read_committed", // Java's default would show verdicts that were aborted
                "auto.offset.reset", "earliest");

        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new ByteArrayDeserializer())) {
            List<TopicPartition> partitions = consumer.partitionsFor(arguments[1]).stream()
                    .map(each -> new TopicPartition(each.topic(), each.partition()))
                    .toList();
            if (partitions.isEmpty()) {
                System.err.println("there is no topic " + arguments[1]);
                System.exit(1);
            }
            consumer.assign(partitions);
            var ends = consumer.endOffsets(partitions);
            while (partitions.stream().anyMatch(each -> consumer.position(each) < ends.get(each))) {
                for (var record : consumer.poll(Duration.ofMillis(200))) {
                    System.out.println(describe(decoder.decode(record.value())));
                }
            }
        }
    }

    /** A ledger would book here, and ignore a tenant, document and revision that it already has. */
    private static String describe(GenericRecord verdict) {
        String line = "%s %s revision %d: %s".formatted(
                verdict.get("tenant"), verdict.get("document_id"), verdict.get("revision"), verdict.get("action"));
        // A void has no document, and a record has nothing to pay.
        if (verdict.get("document") instanceof GenericRecord document && verdict.get("payable") != null) {
            line += " " + new BigDecimal(verdict.get("payable").toString()) + " " + document.get("currency");
        }
        return line;
    }
}
