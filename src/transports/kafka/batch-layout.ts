// Kafka's record batch: kafka.apache.org/documentation/#recordbatch

export const BATCH_FORMAT = 2;

/** Where a batch's fields begin. */
export const AT = {
  length: 8,
  leaderEpoch: 12,
  format: 16,
  checksum: 17,
  attributes: 21,
  lastOffsetDelta: 23,
  firstTimestamp: 27,
  maxTimestamp: 35,
  producer: 43,
  count: 57,
  records: 61,
};
