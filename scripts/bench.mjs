// `npm run bench`: sets up, builds, and runs the benchmark on the built product.
import { spawnSync } from "node:child_process";
import { ensureDependencies } from "./setup/dependencies.mjs";
import { root } from "./setup/places.mjs";
import { runOrThrow } from "./setup/processes.mjs";
import { ensureGit } from "./setup/programs.mjs";

await ensureDependencies();
await ensureGit();
await runOrThrow("The build", [process.execPath, "esbuild.mjs"]);
const args = ["--require", "tsx/cjs", "bench/main.ts", ...process.argv.slice(2)];
process.exitCode = spawnSync(process.execPath, args, { cwd: root, stdio: "inherit" }).status ?? 1;
