// Looking at a repository's worktrees. None of these makes a store, or fails because this folder's is damaged. See index.ts.
import * as z from "zod";
import type { Content } from "../results";
import type { NamedWorktree, Worktree, WorktreeComparison, WorktreeStamp } from "../worktrees";
import { absolutePath, folderPath, ignored, paths, returning } from "./declaration";

const hexadecimal = z.string().regex(/^[0-9a-f]{40}([0-9a-f]{24})?$/, "must be a whole hash");

export const worktreeOperations = {
  worktrees: returning<Worktree[]>()({
    description:
      "List the repository's worktrees with their work: the main one first, and removed ones last.",
    input: z.strictObject({ only: z.array(absolutePath).optional() }),
    writes: "nothing",
    store: "none",
  }),
  worktreeStamps: returning<WorktreeStamp[]>()({
    description:
      "List the worktrees with a stamp that changes when they do. It scans nothing, and runs no git.",
    input: z.strictObject({}),
    writes: "nothing",
    store: "none",
  }),
  findWorktree: returning<NamedWorktree>()({
    description: "Find a worktree by its path, or by a branch or a folder's name that only one has.",
    /** `path` is what `name` means if it is a relative path. */
    input: z.strictObject({ name: z.string().min(1, "must not be empty"), path: absolutePath.optional() }),
    writes: "nothing",
    store: "none",
  }),
  compareWorktrees: returning<WorktreeComparison>()({
    description: "List the differences between two worktrees' files.",
    input: z.strictObject({
      /** Null is the commit at which `to` parted from the main checkout. */
      from: absolutePath.nullable(),
      to: absolutePath,
      paths,
      ignored,
      with: z.enum(["lines", "patch"]).optional(),
    }),
    writes: "nothing",
    store: "none",
  }),
  readWorktreeFile: returning<Pick<Content, "bytes" | "size">>()({
    description:
      "Read one side of a worktree's change. A content that is not stored is read as the file is now.",
    input: z.strictObject({
      folder: absolutePath,
      path: folderPath,
      version: z.strictObject({ kind: z.enum(["commit", "content"]), id: hexadecimal }),
      length: z.int().min(0).optional(),
    }),
    writes: "nothing",
    store: "none",
  }),
};
