// A git project with every kind of entry that must come back exactly, and a script that wrecks it.
import { execFileSync } from "node:child_process";
import { lstatSync } from "node:fs";
import type { Declared, Scratch } from "../support/scratch";

export const projectFiles: Record<string, Declared> = {
  ".gitignore": "build/\n",
  "README.md": "# Shop\n",
  "src/cart.ts":
    "export function total(prices: number[]) {\n  return prices.reduce((a, b) => a + b, 0);\n}\n",
  "src/tax.ts": "export const RATE = 0.2;\n",
  "docs/café menu.txt": "\ufeffWindows line ends\r\nand no last one",
  "assets/logo.bin": Buffer.from(Array.from({ length: 70_000 }, (_, index) => (index * 31) % 256)),
  "bin/deploy.sh": { content: "#!/bin/sh\necho deploying\n", mode: 0o755 },
  "private.key": { content: "not a real key\n", mode: 0o600 },
  current: { link: "src/cart.ts" },
  "uploads/": { mode: 0o750 },
  "build/out.js": "ignored by git\n",
};

const wreckingScript = `
  echo 'export const total = () => "wrecked";' > src/cart.ts
  rm -r src/tax.ts docs uploads
  printf '\\000\\377' >> assets/logo.bin
  chmod 644 bin/deploy.sh private.key
  rm current && ln -s nowhere current
  rm README.md && mkdir README.md && echo oops > README.md/inside.txt
  mkdir junk && echo debris > junk/debris.log
`;

function runIn(scratch: Scratch, script: string) {
  execFileSync("sh", ["-ec", script], { cwd: scratch.folder, env: scratch.env });
}

export function commitAll(scratch: Scratch) {
  runIn(scratch, "git init -q -b main && git add -A && git commit -q -m 'Open the shop'");
}

export function wreck(scratch: Scratch) {
  runIn(scratch, wreckingScript);
}

/** VS Code's own git extension may write in .git, which the tests compare byte for byte. */
export const withoutGitExtension = { "git.enabled": false };

/** When each path last changed. Unlike a snapshot, this shows a write that was taken back. */
export function changeTimes(scratch: Scratch) {
  const paths = [".", ...Object.keys(scratch.snapshot())];
  return Object.fromEntries(paths.map((path) => [path, lstatSync(scratch.path(path)).ctimeMs]));
}
