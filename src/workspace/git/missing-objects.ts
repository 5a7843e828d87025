// Gives a repository the stored objects that it has lost, and works out beforehand what that can bring back.
import { createHash } from "node:crypto";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { readFileIfPresent } from "../../model/file-system";
import type { RepositoryState } from "../../model/git-state";
import type { ObjectType, Plumbing } from "./plumbing";
import { repositoryAt } from "./repository";

export interface KeptObjects {
  format: RepositoryState["objectFormat"];
  /** `undefined` if the store lacks it. */
  typeOf(id: string): ObjectType | undefined;
  /** `undefined` if it is damaged. */
  read(id: string): Buffer | undefined;
  /** The commits that a fetch would bring. */
  pushed: ReadonlySet<string>;
}

type Availability = "available" | "unfetched" | "unavailable";

interface Links {
  /** It is of no use without these. */
  parts: string[];
  parents: string[];
}

const PACK_TYPES: Record<ObjectType, number> = { commit: 1, tree: 2, blob: 3, tag: 4 };

export class MissingObjects {
  /** Of the objects that git lacks, those that the store has. */
  private readonly supplied = new Map<string, Links>();
  private readonly inGit = new Set<string>();
  /** The parents of stored commits that git has. An import that was cut short may have left them without any. */
  private readonly parentsInGit = new Map<string, string[]>();
  private readonly verdicts = new Map<string, Availability>();
  private readonly isPartialClone: boolean;

  /** `plumbing` is left out when there is no repository. `wanted` are all that will be asked about. */
  constructor(
    private readonly plumbing: Plumbing | undefined,
    private readonly kept: KeptObjects,
    wanted: readonly string[],
  ) {
    // First all that the stored commits name, so that one process answers for a long history.
    const commits = new Map<string, Links>();
    const named = new Set(wanted);
    for (const id of named) {
      const links = ["commit", "tag"].includes(kept.typeOf(id) ?? "") ? this.linksOf(id) : undefined;
      if (links) commits.set(id, links);
      for (const each of links ? [...links.parts, ...links.parents] : []) named.add(each);
    }
    const asked = new Set(named);
    for (let level = [...named]; level.length > 0;) {
      for (const id of plumbing?.present(level) ?? []) this.inGit.add(id);
      level = level.flatMap((id) => {
        if (this.inGit.has(id)) this.parentsInGit.set(id, commits.get(id)?.parents ?? []);
        const links = this.inGit.has(id) ? undefined : (commits.get(id) ?? this.linksOf(id));
        if (links) this.supplied.set(id, links);
        return links?.parts.filter((part) => asked.size < asked.add(part).size) ?? [];
      });
    }
    const promisors = ["config", "--local", "--get-regexp", "^remote\\..*\\.promisor$"];
    this.isPartialClone =
      this.supplied.size > 0 && (plumbing?.read(promisors, { mayBeEmpty: true }).length ?? 0) > 0;
    this.waitForPushed(commits);
  }

  /** Why git cannot be given an object with all that it needs, if it cannot. */
  whyMissing(id: string): Exclude<Availability, "available"> | undefined {
    const availability = this.availabilityOf(id);
    return availability === "available" ? undefined : availability;
  }

  private availabilityOf(id: string): Availability {
    let verdict = this.verdicts.get(id);
    if (verdict) return verdict;
    const links = this.supplied.get(id);
    // A partial clone fetches a file when it needs one. `supply` checks that a remote has promised it.
    const isPromised = (part: string): boolean =>
      this.isPartialClone && this.kept.typeOf(id) === "tree" && !this.kept.typeOf(part);
    const parts = links?.parts.filter((part) => !isPromised(part)).map((part) => this.availabilityOf(part));
    if (this.inGit.has(id) || parts?.every((each) => each === "available")) verdict = "available";
    else verdict = this.kept.pushed.has(id) || parts?.includes("unfetched") ? "unfetched" : "unavailable";
    this.verdicts.set(id, verdict);
    return verdict;
  }

  /** The commits that would be the oldest of a shallow repository, since their parents cannot be had. */
  shallowFor(tips: readonly string[]): string[] {
    const already = this.shallowNow();
    return [...this.reachedFrom(tips)].filter(
      (id) => !already.includes(id) && this.parentsOf(id).some((parent) => !this.isAvailable(parent)),
    );
  }

  /** Of the objects that git has already, the ones that `tips` are or rest on. */
  footingOf(tips: readonly string[]): string[] {
    return [...this.reachedFrom(tips)].filter((id) => this.inGit.has(id));
  }

  /** The commits at which the repository's history ends now. */
  shallowNow(): string[] {
    const { git, workTree = "" } = this.plumbing ?? {};
    const common = git && repositoryAt(git.fs, workTree)?.commonDirectory;
    return (common && readFileIfPresent(git.fs, join(common, "shallow"))?.toString().match(/\w+/g)) || [];
  }

  /** Afterwards git has all that `tips` need, or this has thrown. */
  supply(plumbing: Plumbing, tips: readonly string[]): void {
    if (tips.length === 0) return;
    const shallow = this.shallowFor(tips);
    const ids = [...this.reachedFrom(tips)].filter((id) => this.supplied.has(id));
    if (ids.length > 0) plumbing.write(["index-pack", "--stdin"], { input: this.packOf(ids) });
    // A fetch is the only command that marks a commit as shallow. This one is from the repository itself.
    if (shallow.length > 0) {
      const options = ["--depth=1", "--quiet", "--no-tags", "--no-recurse-submodules"];
      plumbing.write(["-c", "protocol.version=2", "fetch", ...options, ".", ...shallow], {
        environment: { GIT_ALLOW_PROTOCOL: "file" },
      });
    }
    const check = [
      "rev-list",
      "--objects",
      "--quiet",
      "--missing=allow-promisor",
      "--stdin",
      "--not",
      "--all",
    ];
    plumbing.lines(check, tips);
  }

  private isAvailable(id: string): boolean {
    return this.availabilityOf(id) === "available";
  }

  private parentsOf(id: string): string[] {
    return this.supplied.get(id)?.parents ?? this.parentsInGit.get(id) ?? [];
  }

  private reachedFrom(tips: readonly string[]): Set<string> {
    const reached = new Set(tips);
    for (const id of reached)
      for (const next of [...(this.supplied.get(id)?.parts ?? []), ...this.parentsOf(id)])
        if (this.isAvailable(next)) reached.add(next);
    return reached;
  }

  /** No fetch could deepen a history that ends at an unpushed commit, so such a commit waits for its pushed parent. */
  private waitForPushed(commits: ReadonlyMap<string, Links>): void {
    const children = new Map<string, string[]>();
    for (const [id, { parts, parents }] of commits)
      if (!this.kept.pushed.has(id) && !this.inGit.has(id))
        for (const each of [...parts, ...parents]) children.set(each, [...(children.get(each) ?? []), id]);
    const waiting = new Set([...this.kept.pushed].filter((id) => children.has(id) && !this.isAvailable(id)));
    for (const id of waiting) {
      this.verdicts.set(id, "unfetched");
      for (const child of children.get(id) ?? []) waiting.add(child);
    }
  }

  /** `undefined` if the store cannot give the object. */
  private linksOf(id: string): Links | undefined {
    const type = this.kept.typeOf(id);
    const bytes = type && this.kept.read(id);
    if (!bytes) return undefined;
    if (type === "blob") return { parts: [], parents: [] };
    if (type === "tree") return { parts: entriesOfTree(bytes, id.length / 2), parents: [] };
    const [header = ""] = bytes.toString("latin1").split("\n\n", 1);
    return {
      parts: header.match(/(?<=^(tree|object) )\w+$/gm) ?? [],
      parents: header.match(/(?<=^parent )\w+$/gm) ?? [],
    };
  }

  /** The layout is in gitformat-pack(5). Git works out each id again from the bytes. */
  private packOf(ids: readonly string[]): Buffer {
    const header = Buffer.from("PACK\0\0\0\x02\0\0\0\0", "latin1");
    const entries = ids.flatMap((id) => {
      const [type, bytes] = [this.kept.typeOf(id), this.kept.read(id)];
      return type && bytes ? Buffer.concat([entryHeader(type, bytes.length), deflateSync(bytes)]) : [];
    });
    header.writeUInt32BE(entries.length, 8);
    const body = Buffer.concat([header, ...entries]);
    return Buffer.concat([body, createHash(this.kept.format).update(body).digest()]);
  }
}

function entryHeader(type: ObjectType, size: number): Buffer {
  const bytes = [(PACK_TYPES[type] << 4) | (size & 15)];
  for (let rest = size >>> 4; rest > 0; rest >>>= 7) bytes.push(rest & 127);
  return Buffer.from(bytes.map((byte, at) => (at < bytes.length - 1 ? byte | 128 : byte)));
}

/** Each entry is a mode, a space, a name, a zero byte and an id. A submodule's commit is in another repository. */
function entriesOfTree(bytes: Buffer, idBytes: number): string[] {
  const ids: string[] = [];
  for (let start = 0, at; (at = bytes.indexOf(0, start) + 1) > 0; start = at + idBytes)
    if (bytes.toString("latin1", start, start + 7) !== "160000 ")
      ids.push(bytes.toString("hex", at, at + idBytes));
  return ids;
}
