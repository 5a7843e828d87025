import ignore, { type Ignore } from "ignore";
import { baseName } from "../../model/paths";

export type Match = "excluded" | "included" | undefined;

/** Patterns in gitignore syntax, of which the last to match decides. */
export class PatternList {
  private readonly byDepth = new Map<number, Ignore>();
  private nameFilter: RegExp | undefined;

  constructor(
    readonly patterns: readonly string[],
    private readonly ignoreCase: boolean,
  ) {}

  /** Judges the path alone: what its ancestors match is the caller's business. */
  match(path: string, isDirectory: boolean): Match {
    if (this.patterns.length === 0) return undefined;
    this.nameFilter ??= nameFilterOf(this.patterns);
    if (!this.nameFilter.test(baseName(path))) return undefined;
    const { ignored, unignored } = this.matcherAt(path.split("/").length).test(
      asBytes(isDirectory ? `${path}/` : path),
    );
    return ignored ? "excluded" : unignored ? "included" : undefined;
  }

  /** The same list, less the patterns that exclude this directory. */
  sparing(directory: string): PatternList {
    const spares = (pattern: string): boolean =>
      new PatternList([pattern], this.ignoreCase).match(directory, true) !== "excluded";
    return new PatternList(this.patterns.filter(spares), this.ignoreCase);
  }

  private matcherAt(depth: number): Ignore {
    let matcher = this.byDepth.get(depth);
    if (!matcher) {
      // The library hands an ancestor's exclusion down, so every shallower directory is let back in.
      const ancestors = Array.from({ length: depth - 1 }, (_, above) => `!/${"*/".repeat(above + 1)}`);
      matcher = ignore({ ignoreCase: this.ignoreCase, allowRelativePaths: true }).add([
        ...this.patterns.map(asBytes),
        ...ancestors,
      ]);
      this.byDepth.set(depth, matcher);
    }
    return matcher;
  }
}

const PRIVATE_USE = 0xe000;

/** Git matches bytes and folds only ASCII letters, so any other byte becomes one character that has no case. */
function asBytes(text: string): string {
  return text.replace(/[\u0080-\uffff]+/g, (run) =>
    Array.from(Buffer.from(run), (byte) => String.fromCharCode(PRIVATE_USE + byte)).join(""),
  );
}

/**
 * One expression that every name matched by any of the patterns satisfies. Most names fail it, which is
 * far cheaper than trying each pattern in turn.
 */
function nameFilterOf(patterns: readonly string[]): RegExp {
  return new RegExp(patterns.map(requiredText).join("|"), "i");
}

/** The longest literal text in a pattern's last segment, anchored where it starts or ends the name. */
function requiredText(pattern: string): string {
  const glob = pattern.replace(/^!|\/$/g, "").replace(/^\\(?=[#!])/, "");
  const start = glob.lastIndexOf("/") + 1;
  // Only the plainest classes and escapes are parsed. Of the others, one may hold that slash, and nothing after one counts as literal.
  if (/[[\\]/.test(glob.slice(0, start))) return "";
  const runs = glob
    .slice(start)
    .replace(/^[^[\\]*(\[\w[\w-]*\][^[\\]*)+/, (plain) => plain.replace(/\[.*?\]/g, "?"))
    .replace(/[[\\][^]*/, "*")
    .split(/[*?]/);
  const longest = runs.reduce((best, run) => (run.length > best.length ? run : best));
  const position = runs.indexOf(longest);
  const literal = longest.replace(/\W/g, "\\$&");
  return `${position === 0 ? "^" : ""}${literal}${position === runs.length - 1 ? "$" : ""}`;
}
