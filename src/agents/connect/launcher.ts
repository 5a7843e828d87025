// Keeps CHECKPOINT_HOME/bin/checkpoint running a private copy of the newest command line.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { version } from "../../../package.json";
import { isMissing, systemCode, toCheckpointError } from "../../model/errors";
import { checksumOf, OPENCODE_PLUGIN, PROGRAM_FILES } from "../../service/clients/built-scripts";
import { checkpointHome } from "../../service/stores/places";
import { hookScript, hookScriptPath, launcherPath } from "./commands";
import { stageFile } from "./files";
import { cmdLauncher, shLauncher } from "./launcher-scripts";
import { pluginPath } from "./plugin-file";
import type { Runtime } from "./types";

// Not .js, which a package.json further up could declare to be a module.
const CLI = "cli.cjs";
const MANIFEST = "launcher.json";
const MAX_RUNTIMES = 4;
/** A copy from the first release has only these, and still runs. */
const COMMAND_FILES = PROGRAM_FILES.filter((name) => name !== OPENCODE_PLUGIN);

const manifestSchema = z.looseObject({
  version: z.string(),
  /** The directory in runtime/ that holds the copy. */
  copy: z.string().regex(/^\w+$/),
  runtimes: z.array(z.string()),
});
type Manifest = z.infer<typeof manifestSchema>;

export function installLauncher(environment: NodeJS.ProcessEnv, runtime: Runtime): { directory: string } {
  const home = checkpointHome(environment);
  try {
    install(home, runtime);
  } catch (error) {
    throw toCheckpointError(error);
  }
  return { directory: dirname(launcherPath(home)) };
}

/** What keeps the launcher from running, as the subject and verb of a sentence. `needed` are the files that lead to it. */
export function launcherProblem(home: string, needed: string[]): string | undefined {
  const manifest = readManifest(home);
  if (!manifest || !isExecutable(launcherPath(home))) return `The launcher ${launcherPath(home)} is gone`;
  if (!hasCopy(home, manifest)) return `The program in ${join(home, "runtime")} is gone`;
  if (!manifest.runtimes.some(isExecutable)) return `The runtime ${manifest.runtimes[0]} is gone`;
  const gone = needed.find((path) => !fs.existsSync(path));
  return gone && `The launcher's file ${gone} is gone`;
}

function install(home: string, { node, cli }: Runtime): void {
  const old = readManifest(home);
  const isOlder = old && hasCopy(home, old, PROGRAM_FILES) && isLater(old.version, version);
  if (isOlder && !launcherProblem(home, [hookScriptPath(home), pluginPath(home)])) return;

  const { copy, ...rest } = isOlder ? old : { version, copy: copyProgram(home, cli) };
  // Editors and version managers delete their old runtimes, so the launcher knows several.
  const known = old?.runtimes.filter(isExecutable) ?? [];
  const runtimes = known.includes(node) ? known : [node, ...known].slice(0, MAX_RUNTIMES);
  const parts = { home, cli: join(home, "runtime", copy, CLI), runtimes };
  keepFile(join(home, "bin", "checkpoint"), shLauncher(parts), 0o700);
  if (process.platform === "win32") keepFile(launcherPath(home), cmdLauncher(parts), 0o700);
  keepFile(hookScriptPath(home), hookScript(home), 0o700);
  keepFile(pluginPath(home), fs.readFileSync(join(home, "runtime", copy, OPENCODE_PLUGIN)));
  keepFile(join(home, "runtime", MANIFEST), `${JSON.stringify({ ...rest, copy, runtimes }, null, 2)}\n`);

  if (copy === old?.copy) return;
  // The copy before this one stays: a server that is still running may yet load its WebAssembly.
  for (const entry of fs.readdirSync(join(home, "runtime"), { withFileTypes: true }))
    if (entry.isDirectory() && entry.name !== copy && entry.name !== old?.copy)
      fs.rmSync(join(home, "runtime", entry.name), { recursive: true, force: true });
}

function copyProgram(home: string, cli: string): string {
  const script = fs.readFileSync(cli);
  const files = [
    ...PROGRAM_FILES.map((name) => [name, fs.readFileSync(join(dirname(cli), name))] as const),
    [CLI, script] as const,
  ];
  const copy = checksumOf(8, ...files.map(([, bytes]) => bytes)).toString("hex");
  for (const [name, bytes] of files) keepFile(join(home, "runtime", copy, name), bytes);
  return copy;
}

/** Writes only what differs. */
function keepFile(path: string, content: string | Buffer, mode = 0o600): void {
  const isCurrent = fs.existsSync(path) && fs.readFileSync(path).equals(Buffer.from(content));
  if (isCurrent && (mode === 0o600 || isExecutable(path))) return;
  const file = stageFile(path, content, mode);
  try {
    file.commit();
  } finally {
    file.discard();
  }
}

/** One that is damaged counts as missing: installing writes it afresh. */
function readManifest(home: string): Manifest | undefined {
  try {
    return manifestSchema.safeParse(JSON.parse(fs.readFileSync(join(home, "runtime", MANIFEST), "utf8")))
      .data;
  } catch (error) {
    if (isMissing(error) || error instanceof SyntaxError) return undefined;
    throw error;
  }
}

function hasCopy(home: string, { copy }: Manifest, files: readonly string[] = COMMAND_FILES): boolean {
  return [CLI, ...files].every((name) => fs.existsSync(join(home, "runtime", copy, name)));
}

function isExecutable(path: string): boolean {
  try {
    fs.accessSync(path, fs.constants.X_OK);
    return true;
  } catch (error) {
    if (systemCode(error)) return false;
    throw error;
  }
}

function isLater(one: string, other: string): boolean {
  const release = (full: string): string => full.replace(/[-+].*/, "");
  return release(one).localeCompare(release(other), "en", { numeric: true }) > 0;
}
