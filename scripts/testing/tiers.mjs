// Which tests each of the three commands runs. See docs/internals/development.md.

/** The engine and the pure code, in one process: no editor, no server and hardly any command line. */
const QUICK = [
  /^test\/(docs|editor|engine|format|history|ignored|platforms|store|travel|turns|webview|workflow)\//,
];

/** What tries many random cases, kills processes, needs database servers or agents, installs the package, or starts many programs. */
const SLOW = [
  /^test\/faults\/(sweeps|real-disk)\./,
  /^test\/git\/rare-cases\./,
  /^test\/worktrees\/(removed|rare-cases)\./,
  /^test\/review\/commit-rare-cases\./,
  /^test\/worktrees\/pick-rare-cases\./,
  /^test\/(fuzz|live|model|package|processes|remotes|sharing)\//,
  // The everyday commands and windows stay in the main tier.
  /^test\/cli\/(?!(save|restore|turns|diff|git)\.)/,
  /^test\/ui\/(branches|comments|commit|health|pending-page|rewind|search|settings|shared-history|workflow|worktrees)\./,
];

/** The slow tier runs it again with the default keys of macOS and of Windows. */
const KEYBINDINGS = "test/host/keybindings.test.ts";

const matches = (patterns, file) => patterns.some((pattern) => pattern.test(file));

/** `checks` matches the names of the checks that it runs, and `keyboards` are those of its host tests. */
export const TIERS = {
  quick: { has: (file) => matches(QUICK, file), checks: /^(types|import rules)$/ },
  main: { has: (file) => !matches(SLOW, file), checks: /./ },
  slow: { has: (file) => matches(SLOW, file) || file === KEYBINDINGS, keyboards: ["darwin", "win32"] },
};
