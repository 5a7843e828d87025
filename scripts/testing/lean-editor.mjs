// code-server as the tests start it, many times over: without the parts that no test uses.
import { existsSync, mkdirSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { CodeServer } from "../setup/code-server.mjs";
import { temporaryFolder } from "../setup/processes.mjs";

/** Git, since Checkpoint has to live beside it, and the themes, languages and notebooks that tests show. */
const BUILT_IN = [
  ...["git", "git-base", "github-authentication", "theme-defaults", "json-language-features", "theme-seti"],
  ...["diff", "javascript", "json", "log", "markdown-basics", "python", "sql", "typescript-basics"],
  "ipynb",
];

/** Takes the options of `CodeServer`, but for `password`: anyone on this machine is let in. */
export function leanCodeServer(options) {
  return new CodeServer({
    ...options,
    password: false,
    builtInExtensions: linkBuiltIn(options.program, join(options.profile, "built-in")),
  });
}

/** Gives a new extensions folder with the .vsix in it, which any number of editors can share. */
export async function installExtension(program, vsix) {
  const profile = temporaryFolder("chk-install-");
  const extensions = join(profile, "extensions");
  const env = { PATH: process.env.PATH, HOME: profile };
  await leanCodeServer({ program, profile, extensions, env }).install(vsix);
  return extensions;
}

/** `undefined`, which means all of them, for a code-server that is not laid out as conda-forge's is. */
function linkBuiltIn(program, folder) {
  const all = join(realpathSync(program), "../../share/code-server/lib/vscode/extensions");
  if (!existsSync(all)) return undefined;
  mkdirSync(folder);
  for (const name of BUILT_IN) symlinkSync(join(all, name), join(folder, name));
  return folder;
}
