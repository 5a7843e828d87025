// How an operation that is about all worktrees gets at one of them.
import { isAbsolute } from "node:path";
import type { Engine } from "../../../engine/engine";
import type { Activity } from "../../../model/activity";
import { isContent } from "../../../model/tree";
import type { Change, GitPosition } from "../../../model/checkpoint";
import type { ParsedInputOf } from "../../../model/operations";
import type { NamedWorktree } from "../../../model/worktrees";
import type { Git } from "../../../workspace/git/git";
import { readGitState } from "../../../workspace/git/position";
import { realPathOf } from "../../stores/places";
import { unlessUnusable } from "../../stores/related-stores";
import type { Place } from "../../stores/relink";
import { readingStore, type WorktreePlace } from "../../stores/worktrees";
import type { Folders } from "../side-folder";
import { worktreesNow } from "./stamps";
import { findWorktree } from "./find";
import { withWorktree, workOf, type Work } from "./work";

export interface Reach extends Omit<Folders, "engine"> {
  place: Place;
  newGit: () => Git;
}

export class Worktrees {
  readonly all: WorktreePlace[];
  readonly git: Git;

  constructor(
    private readonly host: Reach,
    private readonly activity: Activity,
  ) {
    this.all = worktreesNow(host.place);
    this.git = host.newGit();
  }

  /** By its path, its branch or its folder's name. */
  named(name: string, path = name): WorktreePlace {
    const real = isAbsolute(path) ? realPathOf(this.host.place.fs, path) : undefined;
    return (
      this.all.find(({ folder }) => folder === real) ??
      findWorktree(
        this.all.map((each) => ({ ...each, ...this.positionOf(each) })),
        name,
      )
    );
  }

  /** Known even if its store is damaged, as long as it is there. */
  positionOf({ folder, exists, store: path }: WorktreePlace): GitPosition {
    const saved = (): GitPosition | undefined =>
      path === undefined
        ? undefined
        : readingStore(this.host.place, path, ({ history }) => history.head?.git);
    const { branch = null, head = null } =
      (exists ? unlessUnusable(() => readGitState(this.git, folder)) : saved()) ?? {};
    return { branch, head };
  }

  /** The folder that was asked has an engine already, which may be warm. */
  async use<T>({ folder }: WorktreePlace, work: (engine: Engine) => Promise<T> | T): Promise<T> {
    const { host, activity } = this;
    if (folder !== host.place.folder) return withWorktree(host, folder, activity, work);
    await host.main.call("getConfig", {}, activity.options);
    const engine = host.main.openEngine;
    if (!engine) throw new Error("a folder that was called has no engine");
    return engine.run(() => work(engine), activity);
  }

  /** Against the main checkout, so that it is the same from every worktree. A bare repository has none: this folder stands in. */
  workOf(there: Engine): Promise<Work> {
    const { folder } = this.all.find(({ isMain }) => isMain) ?? this.host.place;
    return workOf({ git: this.git, folder }, there, this.activity);
  }
}

export function namedWorktree(
  _place: Place,
  { name, path }: ParsedInputOf<"findWorktree">,
  activity: Activity,
  host: Reach,
): NamedWorktree {
  const worktrees = new Worktrees(host, activity);
  const found = worktrees.named(name, path);
  return { folder: found.folder, exists: found.exists, branch: worktrees.positionOf(found).branch };
}

/** Git has no empty folders, so one that only holds a worktree or ignored files is nobody's work. */
export function onlyFiles(changes: readonly Change[]): Change[] {
  return changes.filter(({ before, after }) => isContent(before) || isContent(after));
}
