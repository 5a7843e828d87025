// Minified bundles lose their libraries' licence texts, which must ship with them.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../setup/places.mjs";

const packageFolder = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;

/** Writes the licence of every package that one of esbuild's `inputs` came from. */
export function writeNotices(inputs, file) {
  const folders = new Set(inputs.flatMap((input) => packageFolder.exec(input) ?? []));
  const notices = [...folders].sort().map((folder) => noticeOf(join(root, folder)));
  const heading = "Checkpoint's bundles contain code from these packages.\n";
  writeFileSync(file, [heading, ...notices].join(`\n${"-".repeat(80)}\n\n`));
}

function noticeOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  // Some packages leave their repository's licence out of what they publish.
  const supplied = join(root, "scripts/packaging/licences", name);
  const source = existsSync(supplied) ? supplied : folder;
  const files = readdirSync(source).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
  if (files.length === 0) throw new Error(`${name} is bundled but has no licence file to ship with it.`);
  const texts = files.map((file) => readFileSync(join(source, file), "utf8").trim());
  return `${name} ${version} (${license})\n\n${texts.join("\n\n")}\n`;
}
