/** For work that seldom has to wait, on a path where a promise for each auction would show. */
export type Awaitable<Value> = Value | Promise<Value>;

/** As `then`, but at once where there is nothing to wait for. */
export function andThen<From, To>(
  value: Awaitable<From>,
  next: (value: From) => Awaitable<To>,
): Awaitable<To> {
  return value instanceof Promise ? value.then(next) : next(value);
}
