// Disks of other systems, as they look through the seam.
import { basename } from "node:path";
import type { FileSystem } from "../../../src/model/file-system";
import { intercept, type Call } from "./intercept";
import type { SimulatedDisk } from "./simulated-disk";
import { systemError } from "./system-error";

const ignoringCase = (name: string) => name.toLowerCase();
const ignoringForm = (name: string) => name.normalize("NFD").toLowerCase();

/** `refuse` gives the error code for a call that the disk does not allow. */
export function refusing(fs: FileSystem, refuse: (call: Call) => string | false) {
  return intercept(fs, (call, proceed) => {
    const code = refuse(call);
    if (code) throw systemError(code, `${call.name} ${call.path}`);
    return proceed();
  }).fs;
}

/** Without the privilege to make links. Node removes a read-only file, but cannot rename over one. */
function windowsRules(disk: SimulatedDisk) {
  const isReadOnly = (path: string) => ((disk.lstat(path)?.mode ?? 0o200) & 0o200) === 0;
  return refusing(disk, ({ name, path, args }) => {
    const creates = ["mkdir", "rename"].includes(name) || args[1] === "create";
    // Windows would not refuse these: it would write to a device, a stream or another file.
    if (creates && /^(con|nul|aux|com\d)(\.|$)|[:\\]|[. ]$/i.test(basename(path)))
      throw new Error(`misdirected: ${path}`);
    return (name === "symlink" || (name === "rename" && isReadOnly(path))) && "EPERM";
  });
}

const NTFS = {
  platform: "win32",
  fold: (name: string) => ignoringCase(name).replace(/[. ]+$/, ""),
  // Node reports the read-only attribute, and nothing else, for folders too.
  modeOf: (_kind: string, mode: number) => (mode & 0o200 ? 0o666 : 0o444),
  journalsDirectories: true,
} as const;

/** Each takes over the contents of a disk, as if they had been copied there. */
export const DISKS = {
  NTFS: (disk) => windowsRules(disk.copy(NTFS)),
  APFS: (disk) => disk.copy({ platform: "darwin", fold: ignoringForm }),
  "HFS+": (disk) =>
    disk.copy({ platform: "darwin", fold: ignoringForm, spell: (name) => name.normalize("NFD") }),
  FAT: (disk) =>
    refusing(
      disk.copy({ fold: ignoringCase, modeOf: () => 0o755 }),
      ({ name }) => ["chmod", "symlink"].includes(name) && "EPERM",
    ),
} satisfies Record<string, (disk: SimulatedDisk) => FileSystem>;
