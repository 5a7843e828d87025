// Writes test/fixtures/bundle-N for the present format: `npx tsx test/format/make-bundle-fixture.ts`.
// Once a format is released, its fixture never changes.
import * as fs from "node:fs";
import { join } from "node:path";
import { BUNDLE_FORMAT } from "../../src/store/objects/bundle-file";
import { labelsByThread } from "../sharing/machines";
import { Session } from "../support/engine";
import { agentIn, lines } from "../travel/agents";
import { digestsOf, FIXTURES } from "./make-fixture";

async function main() {
  const [sender, receiver] = [
    new Session({
      ".gitignore": ".env\n",
      ".checkpointignore": "!.env\n",
      ".env": "KEY=1",
      "src/a.ts": lines(100),
      "run.sh": { content: "#!/bin/sh", mode: 0o755 },
      link: { link: "src/a.ts" },
      "empty/": "",
      large: "x".repeat(1_200_000),
    }),
    new Session(),
  ];
  await sender.save("First");
  await sender.call("fork", { name: "idea" });
  await agentIn(sender, "claude").turn("Edit a line", { "src/a.ts": lines(100, { 5: "five" }) });
  await sender.call("delete", { ref: (await sender.save("Deleted")).id });
  const context = { workflow: { phase: "Review", decisions: ["Keep it"] }, channels: { notes: [1] } };
  await sender.call("save", { label: "Last", context });

  const directory = join(FIXTURES, `bundle-${BUNDLE_FORMAT}`);
  const file = join(directory, "work.checkpoint");
  fs.mkdirSync(directory, { recursive: true });
  await sender.call("exportBundle", { file, prompts: true });
  await receiver.call("importBundle", { file });
  const { stateAfter: state, skipped } = await receiver.call("restore", { ref: "Last" });
  sender.remove(".env");
  const expected = { labels: await labelsByThread(sender), state, skipped, digests: digestsOf(sender) };
  fs.writeFileSync(join(directory, "expected.json"), `${JSON.stringify(expected, null, 2)}\n`);
  await Promise.all([sender.end(), receiver.end()]);
}

void main();
