// A wall clock that a test can set, for engines in this process.
export const DAY = 86_400_000;

/** Call once in a `describe`. The clock runs on from wherever it is moved to, and is put right after each test. */
export function useClock() {
  const RealDate = Date;
  let offset = 0;
  beforeEach(() => {
    offset = 0;
    const now = () => RealDate.now() + offset;
    globalThis.Date = new Proxy(RealDate, {
      construct: (_, args) => Reflect.construct(RealDate, args.length > 0 ? args : [now()]),
      get: (_, key) => (key === "now" ? now : Reflect.get(RealDate, key)),
    });
  });
  afterEach(() => {
    globalThis.Date = RealDate;
  });
  return { move: (days: number) => void (offset += days * DAY) };
}
