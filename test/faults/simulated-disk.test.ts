import assert from "node:assert/strict";
import { join } from "node:path";
import { systemCode } from "../../src/model/errors";
import { readAt, readFileIfPresent, withFile, writeAt, type FileSystem } from "../../src/model/file-system";
import { nodeFileSystem } from "../../src/store/disk/node-file-system";
import { snapshotOn, syncAll, writeFiles } from "../support/disk/files";
import { SimulatedDisk } from "../support/disk/simulated-disk";
import { useScratch } from "../support/scratch";

const FILES = {
  file: "text",
  "full/inner": "inner",
  "empty/": "",
  link: { link: "file" },
  way: { link: "full" },
  broken: { link: "no" },
  loop: { link: "loop" },
};
const PATHS = [
  "file",
  "full",
  "empty",
  "link",
  "broken",
  "loop",
  "way/inner",
  "new",
  "no/child",
  "file/child",
];

const CALLS: Record<string, (fs: FileSystem, path: string, root: string) => unknown> = {
  lstat: (fs, path) => (fs.lstat(path)?.mode ?? 0) >> 12,
  stat: (fs, path) => fs.stat(path)?.mode,
  realpath: (fs, path) => fs.realpath(path),
  readdir: (fs, path) => fs.readdir(path),
  readlink: (fs, path) => fs.readlink(path),
  read: (fs, path) => withFile(fs, path, "read", (file) => readAt(fs, file, 1, 9)),
  "read-no-follow": (fs, path) => withFile(fs, path, "read-no-follow", (file) => readAt(fs, file, 9, 1)),
  create: (fs, path) => withFile(fs, path, "create", (file) => writeAt(fs, file, 2, Buffer.from("hole"))),
  update: (fs, path) => withFile(fs, path, "update", (file) => writeAt(fs, file, 3, Buffer.from("over"))),
  truncate: (fs, path) =>
    withFile(fs, path, "update", (file) => [2, 6].map((size) => fs.truncate(file, size))),
  mkdir: (fs, path) => fs.mkdir(path, 0o700),
  rmdir: (fs, path) => fs.rmdir(path),
  unlink: (fs, path) => fs.unlink(path),
  symlink: (fs, path) => fs.symlink(Buffer.from("target"), path),
  chmod: (fs, path) => fs.chmod(path, 0o711),
  "rename a file": (fs, path, root) => fs.rename(join(root, "file"), path),
  "rename a folder": (fs, path, root) => fs.rename(join(root, "empty"), path),
};

describe("the simulated disk", () => {
  const scratch = useScratch();

  for (const [name, call] of Object.entries(CALLS)) {
    it(`answers as a real one does: ${name}`, () => {
      const { folder } = scratch();
      for (const [index, path] of PATHS.entries()) {
        const root = join(folder, `${index}`);
        const [simulated, real] = [new SimulatedDisk(), nodeFileSystem].map((fs) => {
          writeFiles(fs, root, FILES);
          for (const directory of ["full", "empty"]) fs.chmod(join(root, directory), 0o755);
          try {
            return { path, result: call(fs, join(root, path), root), files: snapshotOn(fs, root) };
          } catch (error) {
            // macOS has another code for unlinking a folder.
            return { path, code: systemCode(error)!.replace("EPERM", "EISDIR"), files: snapshotOn(fs, root) };
          }
        });
        assert.deepEqual(simulated, real);
      }
    });
  }

  it("keeps bytes only once their file is synced, and a name only once its directory is", () => {
    const disk = new SimulatedDisk();
    const survivor = () => readFileIfPresent(disk.afterPowerCut("dropped"), "/a")?.toString();
    writeFiles(disk, "/", { a: "text" });
    assert.equal(survivor(), undefined);
    disk.syncDirectory("/");
    assert.equal(survivor(), "");
    syncAll(disk, "/");
    disk.unlink("/a");
    assert.equal(survivor(), "text");
  });

  it("garbles, tears or keeps what is not synced, the same way for the same seed", () => {
    const disk = new SimulatedDisk();
    writeFiles(disk, "/", { a: "synced" });
    syncAll(disk, "/");
    withFile(disk, "/a", "update", (file) => writeAt(disk, file, 6, Buffer.from("ab")));
    const outcomes = (loss: "garbled" | "subset") =>
      Array.from({ length: 40 }, (_, seed) =>
        readFileIfPresent(disk.afterPowerCut(loss, seed), "/a")!.toString("latin1"),
      );
    assert.deepEqual(new Set(outcomes("subset")), new Set(["synced", "synceda", "syncedab"]));
    assert.deepEqual(new Set(outcomes("garbled")), new Set(["synced\xa5\xa5", "synceda\xa5"]));
    assert.deepEqual(outcomes("subset"), outcomes("subset"));
  });
});
