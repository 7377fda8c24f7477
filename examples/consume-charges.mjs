// Keeps each bidder's monthly total. Usage: KAFKA_BROKERS=localhost:9092 node examples/consume-charges.mjs
import { Kafka, logLevel } from 'kafkajs';
import { DateTime } from 'luxon';

const kafka = new Kafka({
  brokers: (process.env.KAFKA_BROKERS ?? 'localhost:9092').split(','),
  logLevel: logLevel.ERROR,
});
const consumer = kafka.consumer({ groupId: 'example-charges', maxWaitTimeInMs: 500 });

// A charge may arrive twice. A real consumer keeps its id in its own database, in the same transaction as the total.
const seen = new Set();
const totals = new Map();

// An amount has up to nine decimals, which floating-point sums would lose.
function toNanos(amount) {
  const [whole, fraction = ''] = amount.split('.');
  return BigInt(whole + fraction.padEnd(9, '0'));
}
const exact = new Intl.NumberFormat('en', { maximumFractionDigits: 9, useGrouping: false });

await consumer.connect();
await consumer.subscribe({ topic: 'outcry.charges', fromBeginning: true });
await consumer.run({
  async eachMessage({ message }) {
    const { market, id, at, timeZone, bidder, amount, currency } = JSON.parse(message.value.toString());
    if (seen.has(`${market}/${id}`)) return;
    seen.add(`${market}/${id}`);
    const month = DateTime.fromISO(at, { zone: timeZone }).toFormat('yyyy-MM');
    const account = `${market} ${month}: ${bidder}`;
    totals.set(account, (totals.get(account) ?? 0n) + toNanos(amount));
    console.log(`${account} owes ${exact.format(`${totals.get(account)}e-9`)} ${currency}`);
  },
});
