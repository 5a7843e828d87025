import type { JSX } from "preact";
import { problemText } from "../../model/wording/remedy-buttons";
import type { Reply } from "../../model/pages/review-messages";
import type { Stats } from "../../model/storage";
import type { StorageView } from "../../model/pages/storage-messages";
import { storageProblems } from "../../model/wording/storage";
import { Failure, Icon, IconButton } from "../controls";
import { revealHidden } from "../hidden-characters";
import { tell } from "./host";
import { RemoteProblems, Remotes } from "./remotes";
import { Budget, Figures, Times } from "./summary";
import { Files, Stores, Threads } from "./usage-tables";

const refresh = (): void => tell({ type: "refresh" });

export function StoragePage({ view }: { view: StorageView }): JSX.Element {
  return (
    <div class="storage">
      <header>
        <h1 class="clipped">Storage of {revealHidden(view.name)}</h1>
        <span class="muted progress" role="status">
          {view.progress}
        </span>
        <IconButton icon="refresh" label="Measure Again" onClick={refresh} />
        <button class="button secondary" onClick={() => tell({ type: "settings" })}>
          Change Limits
        </button>
        <button class="button" onClick={() => tell({ type: "prune" })}>
          Prune…
        </button>
      </header>
      {shown(view.stats, (stats) => (
        <>
          <Problems stats={stats} />
          <RemoteProblems remotes={stats.remotes} />
          <Budget stats={stats} />
          <Figures stats={stats} />
          <Remotes remotes={stats.remotes} />
          <Times stats={stats} />
          <Files files={stats.files} />
          <Threads threads={stats.threads} />
        </>
      ))}
      {shown(view.stores, (stores) => (
        <Stores stores={stores} current={view.folder} />
      ))}
    </div>
  );
}

function shown<Result>(
  part: Reply<Result> | null,
  draw: (result: Result) => JSX.Element,
): JSX.Element | null {
  return part && ("error" in part ? <Failure error={part.error} onRetry={refresh} /> : draw(part.result));
}

function Problems({ stats }: { stats: Stats }): JSX.Element {
  return (
    <>
      {storageProblems(stats.warnings).map((problem) => (
        <p class="problem" key={problem.code}>
          <Icon name="warning" label="Warning" />
          <span>
            {problemText(problem)}
            {problem.code === "REPEATED_FAILURES" && (
              <button class="link" onClick={() => tell({ type: "doctor" })}>
                Run Doctor
              </button>
            )}
          </span>
        </p>
      ))}
    </>
  );
}
