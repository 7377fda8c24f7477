/** A request's floor in a model group, found as Prebid finds it: by trying every key that could match, in order. */
export function floorIn(group, request: Record<string, string | undefined>): number {
  const { fields, delimiter = '|' } = group.schema;
  let keys: string[][] = [[]];
  for (const field of fields) {
    const values = request[field] ? [request[field].toLowerCase(), '*'] : ['*'];
    keys = keys.flatMap((key) => values.map((value) => [...key, value]));
  }
  const wildcardsIn = (key: string[]) => key.filter((value) => value === '*').length;
  const key = keys
    .sort((one, other) => wildcardsIn(one) - wildcardsIn(other))
    .map((values) => values.join(delimiter))
    .find((one) => Object.hasOwn(group.values, one));
  return key === undefined ? (group.default ?? 0) : group.values[key];
}
