// `npm run screenshots`: sets up, and takes the pictures in docs/images again.
import { ensureDependencies } from "./setup/dependencies.mjs";
import { runOrThrow } from "./setup/processes.mjs";

try {
  await ensureDependencies();
  const command = [process.execPath, "--require", "tsx/cjs", "scripts/demo/photograph.ts"];
  await runOrThrow("Taking the screenshots", command, { echo: true });
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
