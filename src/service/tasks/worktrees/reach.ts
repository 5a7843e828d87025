// How an operation that is about all worktrees gets at one of them.
import { isAbsolute } from "node:path";
import type { Engine } from "../../../engine/engine";
import { turnsOpenAt } from "../../../engine/lookup/turns";
import type { Activity } from "../../../model/activity";
import { isContent } from "../../../model/tree";
import type { Change, GitPosition } from "../../../model/checkpoint";
import type { ParsedInputOf } from "../../../model/operations";
import type { NamedWorktree } from "../../../model/worktrees";
import { treesOf } from "../../../store/journal/records";
import type { Git } from "../../../workspace/git/git";
import { realPathOf } from "../../stores/places";
import type { Place } from "../../stores/relink";
import { positionOf, type WorktreePlace } from "../../stores/worktrees";
import type { Folders } from "../side-folder";
import { worktreesNow } from "./stamps";
import { findWorktree } from "../../stores/find-worktree";
import { saveEach } from "./neighbours";
import { withWorktree, workOf, type Work, type WorktreeFiles } from "./work";

export interface Reach extends Omit<Folders, "engine"> {
  place: Place;
  newGit: () => Git;
}

export class Worktrees {
  readonly all: WorktreePlace[];
  readonly git: Git;
  private readonly unsaved = new Set<string>();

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

  positionOf(worktree: WorktreePlace): GitPosition {
    return positionOf(this.host.place, this.git, worktree);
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

  /** Notes a linked worktree whose history lacks these files. One that an agent or a write is busy in saves itself. */
  noteShown({ folder, store }: Engine, { full, checkpoint }: WorktreeFiles): void {
    const { head } = store.history;
    const isOther =
      folder !== this.host.place.folder && this.all.some((each) => each.folder === folder && !each.isMain);
    if (!isOther || !head || checkpoint || treesOf(head).full === full || turnsOpenAt(store).length > 0)
      return;
    store.whenFree("save what was shown", () => void this.unsaved.add(folder));
  }

  /** Whoever has seen a worktree's work here takes it to be safe, and may remove the worktree next. */
  async saveShown(): Promise<void> {
    const { open, place } = this.host;
    await saveEach(open, place.onNotice, [...this.unsaved], { type: "auto" }, this.activity);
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
