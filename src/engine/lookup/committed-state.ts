// A commit's file as a checkout showed it. Git keeps one permission bit, may convert endings, and may keep only a pointer.
import { MAX_MERGE_BYTES } from "../../history/merge/text-merge";
import type { ContentEntry } from "../../model/tree";
import { hashOf } from "../../store/encoding/hashing";
import type { CommitFile } from "../../workspace/git/objects";

/** `seen` are the versions that checkouts have at its path. */
export function committedState(file: CommitFile, bytes: Buffer, seen: ContentEntry[]): ContentEntry {
  if (file.kind === "symlink")
    return { kind: "symlink", mode: 0o777, size: bytes.length, hash: hashOf(bytes) };
  const files = seen.filter(({ kind }) => kind === "file");
  const [like = { mode: 0o644 }] = files;
  const isExecutable = file.kind === "executable";
  const mode =
    isExecutable === ((like.mode & 0o100) !== 0)
      ? like.mode
      : isExecutable
        ? like.mode | ((like.mode & 0o444) >> 2)
        : like.mode & ~0o111;

  const text = bytes.length <= MAX_MERGE_BYTES ? bytes.toString("latin1") : "";
  const pointedTo = /^version https:\/\/git-lfs\S+\noid sha256:(\w{64})\n/.exec(text)?.[1];
  const withCarriageReturns = hashOf(Buffer.from(text.replace(/(?<!\r)\n/g, "\r\n"), "latin1"));
  const own = hashOf(bytes);
  const isOwn = files.some(({ hash }) => hash === own);
  const checkedOut = isOwn
    ? undefined
    : files.find(({ hash, size }) => size > 0 && [pointedTo, withCarriageReturns].includes(hash));
  return { kind: "file", mode, size: checkedOut?.size ?? bytes.length, hash: checkedOut?.hash ?? own };
}
