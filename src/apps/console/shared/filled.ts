/** Leaves out the fields of a form that were not filled in, at any depth. */
export function filledIn<Body>(values: object): Body {
  return JSON.parse(
    JSON.stringify(values, (_, value) => (value === null || value === '' ? undefined : value)),
  );
}
