// A project before and after an agent's turn, with one file for each way the review page shows a change.
import type { Declared, Scratch } from "../support/scratch";

const cart = `import { taxFor } from "./tax";

/*
 * A cart holds what a customer has chosen.
 * Prices are in cents.
 */
export class Cart {
  private readonly items: Item[] = [];

  total(country: string): number {
    const sum = this.items.reduce((a, item) => a + item.price, 0);
    return sum + taxFor(country, sum);
  }
${Array.from({ length: 15 }, (_, index) => `\n  rule${index}(): number {\n    return ${index};\n  }\n`).join("")}
  describe(): string {
    return "A cart";
  }
}
`;

export const MARKUP = `<img src=x onerror="document.title='ran'">`;

const icon = (width: number) => `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="30"/>\n`;

export const filesBefore: Record<string, Declared> = {
  "src/cart.ts": cart,
  "src/old-name.ts": "export const moved = true;\n",
  "src/unused.py": "def unused():\n    return None\n",
  "windows.txt": "one\ntwo\n",
  "logo.png": Buffer.from([137, 80, 0, 1]),
  "icon.svg": icon(40),
  "run.sh": { content: "echo run\n", mode: 0o644 },
  "secret.txt": "kept at first\n",
};

export function takeTurn(scratch: Scratch) {
  scratch.remove("src/old-name.ts", "src/unused.py");
  scratch.write({
    ".checkpointignore": "secret.txt\n",
    "src/cart.ts": cart
      .replace("in cents", "in whole euros")
      .replace(
        "    return sum + taxFor(country, sum);",
        "    // Tax is due on the discounted price.\n    const due = sum * 0.9;\n    return due + taxFor(country, due);",
      )
      .replace('"A cart"', '"A shopping cart"'),
    "src/new-name.ts": "export const moved = true;\n",
    "page.html": `${MARKUP}\n`,
    "windows.txt": "one\r\ntwo\r\n",
    "logo.png": Buffer.from([137, 80, 0, 2, 3]),
    "run.sh": { content: "echo run\n", mode: 0o755 },
    "icon.svg": icon(80),
    "uploads/": { mode: 0o755 },
  });
}

export const contextAfter = {
  workflow: {
    phase: "Implementation",
    step: { index: 3, total: 8, title: "Apply the discount" },
    decisions: ["Round once, at the end"],
  },
  agent: {
    name: "coder",
    model: "large-1",
    prompt: `Add a 10% discount. ${MARKUP}`,
    tasks: [{ title: "Discount", status: "completed" }],
    memory: ["AGENTS.md"],
  },
  channels: { coverage: { lines: 91 } },
};
