// Two versions of a small project, which differ in every way that a path can.
import { noise } from "../support/seeded";
import type { Scratch } from "../support/scratch";

export const FIRST = {
  "same.txt": "same",
  "edited.txt": "first\n".repeat(40),
  "large.bin": noise(1_100_000, "first"),
  "removed/deep/file.txt": "removed",
  "locked/file.txt": "first",
  "run.sh": { content: "run", mode: 0o755 },
  shape: "a file",
  link: { link: "same.txt" },
};

export function changeToSecond(scratch: Scratch) {
  scratch.remove("removed", "shape", "link");
  scratch.write({
    "edited.txt": `${FIRST["edited.txt"]}second\n`,
    "large.bin": noise(1_100_000, "second"),
    "added/file.txt": "added",
    "locked/file.txt": "second",
    "locked/": { mode: 0o555 },
    "run.sh": { content: "run", mode: 0o600 },
    "shape/inside.txt": "a folder",
    link: { link: "edited.txt" },
  });
}
