// The steps of a random session.
import fc from "fast-check";

export interface Step<Players> {
  run(players: Players): unknown;
  toString(): string;
}

/** Gives the function that declares a kind of step. A failure prints each step as its name and arguments. */
export function stepsOf<Players>() {
  return <Args extends unknown[]>(
    weight: number,
    name: string,
    args: { [Index in keyof Args]: fc.Arbitrary<Args[Index]> },
    run: (players: Players, ...args: Args) => unknown,
  ) => {
    const arbitrary = fc.tuple<Args>(...args).map((values): Step<Players> => ({
      run: (players) => run(players, ...values),
      toString: () => `\n${name} ${JSON.stringify(values).replace(/x{99,}/, "(too large)")}`,
    }));
    return { weight, arbitrary };
  };
}
