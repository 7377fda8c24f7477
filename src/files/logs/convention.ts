/** Why a cell cannot be read, worded to follow the column's name and the value. */
export class BadCell extends Error {}

/** A cell with two readings, which later rows may yet settle. */
export class DoubtfulCell extends BadCell {}

/** One of two ways of writing, such as the decimal mark: given by an option, or shown by the cells that have one reading. */
export class Convention<Choice extends string> {
  private seen: Choice | 'both' | undefined;
  private assumed: Choice | undefined;

  constructor(
    private readonly option: string,
    private readonly choices: readonly [Choice, Choice],
    private readonly given: Choice | undefined,
  ) {}

  /** The choice so far, if there is one. */
  get current(): Choice | undefined {
    return this.given ?? this.assumed ?? (this.seen === 'both' ? undefined : this.seen);
  }

  /** Notes a cell that can only be read one way. */
  observe(choice: Choice): void {
    if (choice === this.seen) return;
    if (this.given && choice !== this.given) throw new BadCell(`does not fit ${this.option}=${this.given}`);
    if (this.assumed && choice !== this.assumed) {
      throw new BadCell(
        `fits ${this.option}=${choice}, but earlier rows were read as ${this.option}=${this.assumed}. Write them all one way, and set the ${this.option} option`,
      );
    }
    this.seen = this.seen === undefined ? choice : 'both';
  }

  /** Settles a cell that can be read either way. `hint` counts only where no cell has shown the choice. */
  settle(doubt: string, hint?: Choice): Choice {
    this.assumed = this.current ?? (this.seen === undefined ? hint : undefined);
    if (this.assumed) return this.assumed;
    throw new DoubtfulCell(`${doubt}. Set the ${this.option} option to ${this.choices.join(' or ')}`);
  }
}
