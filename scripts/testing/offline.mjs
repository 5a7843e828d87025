// Runs a command where there is no network but loopback, and where all that it starts ends with it.
import { ensureNamespaceTools } from "../setup/programs.mjs";

export async function offline(command) {
  const { unshare, ip } = await ensureNamespaceTools();
  const asRoot = process.getuid() === 0 ? [] : ["--map-root-user"];
  const namespaces = ["--net", "--pid", "--fork", "--kill-child", "--mount-proc"];
  // The shell stays as process 1, and so collects the orphans.
  const script = '"$0" link set lo up && "$@"; exit $?';
  return [unshare, ...asRoot, ...namespaces, "/bin/sh", "-c", script, ip, ...command];
}
