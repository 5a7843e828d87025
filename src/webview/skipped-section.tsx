import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Skipped } from "../model/checkpoint";
import { formatCount, plural, SKIP_WORDS } from "../model/wording";
import { Section } from "./controls";
import { revealHidden } from "./hidden-characters";

const MAX_LISTED = 500;

export function SkippedSection({ skipped }: { skipped: Skipped[] }): JSX.Element {
  const [open, setOpen] = useState(false);
  const summary = <span class="warning">{plural(skipped.length, "path")} that one side did not capture</span>;
  return (
    <Section title="Not compared" summary={summary} open={open} onToggle={setOpen}>
      <ul class="skipped">
        {skipped.slice(0, MAX_LISTED).map(({ path, reason }) => (
          <li key={path}>
            {revealHidden(path)} <span class="muted">({SKIP_WORDS[reason]})</span>
          </li>
        ))}
        {skipped.length > MAX_LISTED && (
          <li class="muted">and {formatCount(skipped.length - MAX_LISTED)} more</li>
        )}
      </ul>
    </Section>
  );
}
