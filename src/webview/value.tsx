import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { ValueChange } from "../model/wording/state-changes";
import { Icon, SHORT_TEXT, ShowAll } from "./controls";

/** One line of a description list. Equal sides are shown once, unmarked. */
export function Value({ name, before, after }: ValueChange): JSX.Element {
  const [showsAll, setShowsAll] = useState(false);
  const isLong = Math.max(before?.length ?? 0, after?.length ?? 0) > SHORT_TEXT;
  const shown = (text: string): string =>
    showsAll || text.length <= SHORT_TEXT ? text : `${text.slice(0, SHORT_TEXT)}…`;
  return (
    <dd>
      {name !== undefined && <span>{name.endsWith("?") ? name : `${name}:`} </span>}
      {before === after ? (
        shown(after ?? "")
      ) : (
        <>
          {before !== null && <del>{shown(before)}</del>}
          {before !== null && after !== null && <Icon name="arrow-right" label="changed to" />}
          {after !== null && <ins>{shown(after)}</ins>}
        </>
      )}
      {before === null && <span class="muted"> (new)</span>}
      {after === null && <span class="muted"> (removed)</span>}
      {isLong && <ShowAll isOn={showsAll} onToggle={setShowsAll} />}
    </dd>
  );
}
