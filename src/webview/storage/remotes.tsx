import type { JSX } from "preact";
import { inEditorWords } from "../../model/wording/remedy-buttons";
import type { RemoteStatus } from "../../model/sharing";
import { describeHealth, describeRemoteFailure, describeSending } from "../../model/wording/sharing";
import { Icon } from "../controls";
import { revealHidden } from "../hidden-characters";
import { tell } from "./host";

interface Props {
  remotes: RemoteStatus[];
}

export function RemoteProblems({ remotes }: Props): JSX.Element {
  return (
    <>
      {remotes
        .filter(({ failure }) => failure)
        .map((remote) => (
          <p class="problem" key={remote.name}>
            <Icon name="warning" label="Warning" />
            <span>
              {revealHidden(inEditorWords(describeRemoteFailure(remote) ?? ""))}
              {remote.failure?.code === "REMOTE_DENIED" && (
                <button class="link" onClick={() => tell({ type: "setRemotePassword", remote: remote.name })}>
                  Set Password…
                </button>
              )}
              <button class="link" onClick={() => tell({ type: "push", remote: remote.name })}>
                Push Again
              </button>
            </span>
          </p>
        ))}
    </>
  );
}

export function Remotes({ remotes }: Props): JSX.Element | null {
  if (remotes.length === 0) return null;
  return (
    <section aria-label="Remotes">
      <h2>
        Remotes <span class="muted">as of the last call to each</span>
      </h2>
      <table class="remotes" aria-label="Remotes">
        <thead>
          <tr>
            <th scope="col">Remote</th>
            <th scope="col" class="fact">
              Sends
            </th>
            <th scope="col" class="fact">
              State
            </th>
            <th scope="col" class="action">
              <span class="spoken">Action</span>
            </th>
          </tr>
        </thead>
        <tbody>
          {remotes.map((remote) => (
            <RemoteRow key={remote.name} remote={remote} />
          ))}
        </tbody>
      </table>
    </section>
  );
}

function RemoteRow({ remote }: { remote: RemoteStatus }): JSX.Element {
  const { name, url, failure } = remote;
  return (
    <tr>
      <th scope="row" class="path">
        {name} <span class="muted">{revealHidden(url)}</span>
      </th>
      <td class="muted path">{revealHidden(describeSending(remote))}</td>
      <td class={failure ? "failing" : "muted"}>
        {failure && <Icon name="warning" label="Warning" />}
        {describeHealth(remote)}
      </td>
      <td class="action">
        <button
          class="link"
          aria-label={`Manage ${name}`}
          onClick={() => tell({ type: "manageRemotes", remote: name })}
        >
          Manage…
        </button>
      </td>
    </tr>
  );
}
