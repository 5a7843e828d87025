// The folders that are measured. Each is a copy, since the benchmark edits it.
import * as fs from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { run } from "./programs";

export function randomNumbers(seed: number) {
  return (below: number) =>
    Math.floor(((seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32) * below);
}

const WORDS =
  "const return function export import if else for await value index result name path options error length state".split(
    " ",
  );

export function sourceText(random: (below: number) => number, bytes: number) {
  let text = "";
  while (text.length < bytes) {
    const words = Array.from({ length: 3 + random(7) }, () =>
      random(4) ? WORDS[random(WORDS.length)] : `item${random(5000)}`,
    );
    text += `${"  ".repeat(random(4))}${words.join(" ")};\n`;
  }
  return text;
}

export function generate(
  folder: string,
  { files, folders, bytes }: { files: number; folders: number; bytes: number },
) {
  const random = randomNumbers(files);
  const paths = [folder];
  for (let index = 0; index < folders; index++) paths.push(join(paths[index >> 3]!, `part${index}`));
  for (let index = 0; index < files; index++) {
    const path = join(paths[index < paths.length ? index : random(paths.length)]!, `file${index}.ts`);
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, sourceText(random, 1 + random(2 * bytes)));
  }
  fs.writeFileSync(join(folder, ".gitignore"), "node_modules/\ndist/\n*.log\n");
}

export function copyOf(source: string) {
  return (folder: string) => {
    run("cp", ["-a", `${source}/.`, folder], { env: process.env });
    fs.rmSync(join(folder, ".git"), { recursive: true, force: true });
  };
}

/** Debian's package, downloaded once and not installed. */
function linux(folder: string) {
  const cache = join(homedir(), ".cache", "session-checkpoints", "linux-source");
  const find = () =>
    fs
      .readdirSync(cache)
      .map((name) => join(cache, name))
      .find((path) => path.endsWith(".tar.xz"));
  const options = { cwd: cache, env: process.env };
  fs.mkdirSync(cache, { recursive: true });
  if (!find()) {
    const name = /linux-source-[\d.]+/.exec(run("apt-cache", ["depends", "linux-source"], options))![0];
    run("apt-get", ["download", name], options);
    run(
      "sh",
      [
        "-c",
        'dpkg-deb --fsys-tarfile ./*.deb | tar -x --strip-components=3 --wildcards "./usr/src/linux-source-*.tar.xz" && rm ./*.deb',
      ],
      options,
    );
  }
  run("tar", ["-xf", find()!, "--strip-components=1", "-C", folder], options);
  // Debian's last rule would ignore the whole tree.
  const rules = join(folder, ".gitignore");
  fs.writeFileSync(rules, fs.readFileSync(rules, "utf8").replace(/^\/\*$/m, ""));
}

export const TREES: Record<string, (folder: string) => void> = {
  small: (folder) => generate(folder, { files: 1500, folders: 150, bytes: 8000 }),
  tiny: (folder) => generate(folder, { files: 27_000, folders: 13_000, bytes: 1200 }),
  linux,
};
