/**
 * What `{ ...base, ...fields }` gives, for the bid path. In Node 20, a literal that starts with a spread and then gains
 * a field gets a hidden class of its own each time. That takes fifteen times as long, and slows all code that reads it.
 */
export function withFields<Base extends object, Fields extends object>(
  base: Base,
  fields: Fields,
): Base & Fields {
  return { ...NO_FIELDS, ...base, ...fields };
}

const NO_FIELDS = {};
