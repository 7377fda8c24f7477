// Prints each auction result once. Usage: KAFKA_BROKERS=localhost:9092 node examples/consume-results.mjs
import { Kafka, logLevel } from 'kafkajs';

const kafka = new Kafka({
  brokers: (process.env.KAFKA_BROKERS ?? 'localhost:9092').split(','),
  logLevel: logLevel.ERROR,
});
const consumer = kafka.consumer({ groupId: 'example-results', maxWaitTimeInMs: 500 });

// A result may arrive twice. A real consumer keeps this key in its own database, in the same transaction as its work.
const seen = new Set();

await consumer.connect();
await consumer.subscribe({ topic: 'outcry.auction-results', fromBeginning: true });
await consumer.run({
  async eachMessage({ message }) {
    const key = message.key.toString();
    if (seen.has(key)) return;
    seen.add(key);
    const { winners = [] } = JSON.parse(message.value.toString());
    console.log(
      `${key}: ${winners.map(({ bidder, payment }) => `${bidder} pays ${payment}`).join(', ') || 'unsold'}`,
    );
  },
});
