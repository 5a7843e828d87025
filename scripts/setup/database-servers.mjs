// Finds or installs the PostgreSQL and Redis programs that the tests of remotes start.
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { findConda, installFromConda } from "./conda.mjs";
import { userCache } from "./places.mjs";
import { aptInstall, findProgram, mayUseApt, MissingProgram, programFromSetting } from "./programs.mjs";

const DEBIAN_POSTGRES = "/usr/lib/postgresql";
/** PostgreSQL will not run as root, nobody else can enter root's home, and conda's build cannot be moved. */
const ROOTS_POSTGRES_CACHE = "/var/cache/session-checkpoints";

/** `initdb` is beside its real path. */
export function ensurePostgres() {
  const cache = process.getuid?.() === 0 ? ROOTS_POSTGRES_CACHE : userCache();
  return ensureServer("postgresql", "postgres", "CHECKPOINT_POSTGRES", cache, () => {
    const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES).sort((a, b) => b - a) : [];
    return ["postgres", ...versions.map((version) => join(DEBIAN_POSTGRES, version, "bin/postgres"))]
      .map((name) => findProgram(name))
      .find((path) => path && findProgram(join(dirname(realpathSync(path)), "initdb")));
  });
}

export function ensureRedis() {
  return ensureServer("redis-server", "redis-server", "CHECKPOINT_REDIS", userCache(), () =>
    findProgram("redis-server"),
  );
}

/** The variables that spare a test, which has a HOME of its own, from looking again. */
export async function serverPrograms() {
  return { CHECKPOINT_POSTGRES: await ensurePostgres(), CHECKPOINT_REDIS: await ensureRedis() };
}

/** conda-forge and Debian give the package the same name. */
async function ensureServer(name, program, variable, cache, findInstalled) {
  const link = join(cache, name);
  const cached = join(link, "bin", program);
  const find = () => programFromSetting(variable) ?? findInstalled() ?? findProgram(cached);
  if (!find() && findConda()) {
    try {
      await installFromConda(name, link, cached);
    } catch (error) {
      console.log(error.message);
    }
  }
  if (!find() && mayUseApt()) await aptInstall(name);
  const found = find();
  if (found) return found;
  throw new MissingProgram(
    `${program} is missing. Install it (Debian: sudo apt-get install ${name}), set ${variable} to its path, ` +
      "or install micromamba, mamba or conda and run this again.",
  );
}
