import type { FileSystem } from "../../src/model/file-system";
import type { Files } from "../support/disk/files";
import { Machine } from "../support/disk/machine";
import { SimulatedDisk } from "../support/disk/simulated-disk";

type Mount = (disk: SimulatedDisk) => FileSystem;

export function machineOn(mount: Mount) {
  const machine = new Machine(mount(new SimulatedDisk()));
  machine.write({ "./": "", "../home/": "" });
  return machine;
}

/** A checkpoint that was saved on Linux, with its history now on another kind of disk and the folder empty. */
export async function broughtFromLinux(mount: Mount, files: Files) {
  const linux = machineOn((disk) => disk);
  const ref = await linux.save(files);
  for (const name of linux.fs.readdir(linux.folder)) linux.write({ [name]: null });
  return { ref, machine: linux.on(mount(linux.fs as SimulatedDisk)) };
}

/** The folder's files and their text, without modes. */
export function textsOf(machine: Machine) {
  const files = Object.entries(machine.snapshot()).filter(([, entry]) => entry.startsWith("file"));
  return Object.fromEntries(files.map(([path, entry]) => [path, entry.replace(/^file \d+ /, "")]));
}
