import type { ComponentChildren, JSX } from "preact";
import { adviceOf, type ErrorJson } from "../model/errors";
import { inEditorWords } from "../model/wording/remedy-buttons";

/** Without a label it is decoration. */
export function Icon({ name, label }: { name: string; label?: string }): JSX.Element {
  const classes = `codicon codicon-${name}`;
  return label ? (
    <span class={classes} role="img" aria-label={label} />
  ) : (
    <span class={classes} aria-hidden="true" />
  );
}

interface IconButtonProps {
  icon: string;
  label: string;
  pressed?: boolean;
  disabled?: boolean;
  onClick: () => void;
}

export function IconButton({ icon, label, pressed, disabled, onClick }: IconButtonProps): JSX.Element {
  return (
    <button
      class="icon-button"
      title={label}
      aria-label={label}
      aria-pressed={pressed}
      aria-disabled={disabled}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}

/** How much of a long text is shown until ShowAll is pressed. */
export const SHORT_TEXT = 240;

export function ShowAll({
  isOn,
  onToggle,
}: {
  isOn: boolean;
  onToggle: (isOn: boolean) => void;
}): JSX.Element {
  return (
    <button class="link" aria-expanded={isOn} onClick={() => onToggle(!isOn)}>
      {isOn ? "Show less" : "Show all"}
    </button>
  );
}

export function Busy({ text }: { text: string }): JSX.Element {
  return (
    <p class="placeholder busy" role="status">
      {text}
    </p>
  );
}

export function Failure({ error, onRetry }: { error: ErrorJson; onRetry: () => void }): JSX.Element {
  return (
    <div class="failure" role="alert">
      <Icon name="error" />
      <div>
        <p>{error.message}</p>
        <p class="muted">{inEditorWords(adviceOf(error))}</p>
        <button class="button" onClick={onRetry}>
          Try Again
        </button>
      </div>
    </div>
  );
}

interface SectionProps {
  title: string;
  summary: ComponentChildren;
  open: boolean;
  onToggle: (open: boolean) => void;
  children: ComponentChildren;
}

export function SectionHeader({
  title,
  summary,
  open,
  onToggle,
}: Omit<SectionProps, "children">): JSX.Element {
  return (
    <button class="section-header" aria-expanded={open} onClick={() => onToggle(!open)}>
      <Icon name={open ? "chevron-down" : "chevron-right"} />
      <span class="section-title">{title}</span>
      <span class="muted clipped">{summary}</span>
    </button>
  );
}

export function Section({ title, summary, open, onToggle, children }: SectionProps): JSX.Element {
  return (
    <section class="section" aria-label={title}>
      <SectionHeader title={title} summary={summary} open={open} onToggle={onToggle} />
      {open && (
        <div class="section-body" role="group" aria-label={`${title}, details`} tabIndex={0}>
          {children}
        </div>
      )}
    </section>
  );
}
