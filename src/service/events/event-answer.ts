import { type Static, Type } from '@sinclair/typebox';

export const EventAnswer = Type.Object({
  id: Type.Optional(Type.String()),
  duplicate: Type.Boolean(),
  charged: Type.String({
    description: 'What it added to the bill: negative for a void or a refund, and "0" for nothing.',
  }),
  late: Type.Optional(
    Type.Literal(true, { description: "Of an impression after its bid's `exp`, which is not billed." }),
  ),
  attributed: Type.Optional(
    Type.String({ description: 'Of a purchase: the sales that were attributed to ads.' }),
  ),
});
export type EventAnswer = Static<typeof EventAnswer>;
