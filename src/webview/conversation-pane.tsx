// A turn's conversation, beside its changes. All of it is shown as plain text.
import { Fragment, type JSX, type TargetedKeyboardEvent } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { titleOfAgent } from "../model/agents";
import type { Message } from "../model/conversation";
import type { Reply, ShownConversation } from "../model/pages/review-messages";
import {
  countMessages,
  describeLack,
  describeOmitted,
  linesOfMessage,
  outcomeOfCall,
} from "../model/wording/conversation";
import { Busy, Failure, Icon, IconButton, SectionHeader } from "./controls";
import { revealHidden } from "./hidden-characters";
import { ask, tell } from "./host";

interface Props {
  review: number;
  /** It changes whenever the turn has gone on. */
  progress: number;
  open: boolean;
  onToggle: (open: boolean) => void;
}

export function ConversationPane({ review, progress, open, onToggle }: Props): JSX.Element {
  const [reply, setReply] = useState<Reply<ShownConversation>>();
  const [attempt, setAttempt] = useState(0);
  // The last answer stays until the next has come, and with it the reader's place.
  useEffect(
    () => (open ? ask(review, { kind: "conversation" }, setReply) : undefined),
    [review, progress, open, attempt],
  );
  const shown = reply && "result" in reply ? reply.result : undefined;
  const messages = useMemo(() => shown && <Messages {...shown} />, [shown]);
  const hasCopy = shown && (shown.conversation.lack === null || shown.conversation.lack === "unreadable");
  return (
    <section class="conversation" aria-label="Conversation">
      <div class="conversation-header">
        <SectionHeader
          title="Conversation"
          summary={open && shown && countMessages(shown.conversation)}
          open={open}
          onToggle={onToggle}
        />
        {open && hasCopy && (
          <IconButton
            icon="go-to-file"
            label="Open Raw Transcript"
            onClick={() => tell({ type: "openTranscript", review })}
          />
        )}
      </div>
      {open && !reply && <Busy text="Reading…" />}
      {open && reply && "error" in reply && (
        <Failure error={reply.error} onRetry={() => setAttempt(attempt + 1)} />
      )}
      {open && messages}
    </section>
  );
}

function Messages({ conversation, isWorking }: ShownConversation): JSX.Element {
  const { agent, messages, omitted, lack } = conversation;
  // The calls are one stop for Tab, and the arrow keys move among them.
  const [focused, setFocused] = useState<number>();
  const stop =
    focused !== undefined && messages[focused]?.kind === "tool"
      ? focused
      : messages.findIndex(({ kind }) => kind === "tool");
  const note = isWorking && lack !== "off" ? "The turn is still running." : describeLack(conversation);
  return (
    <div class="messages" role="group" aria-label="Messages" tabIndex={0} onKeyDown={moveAmongCalls}>
      {messages.map((message, index) => (
        <Fragment key={index}>
          {omitted?.at === index && <p class="omitted muted">{describeOmitted(omitted.count)}</p>}
          {message.kind === "tool" ? (
            <ToolCall call={message} isStop={index === stop} onFocus={() => setFocused(index)} />
          ) : (
            <div class={`said ${message.kind}`}>
              <h2 class="muted">
                <Icon name={message.kind === "prompt" ? "account" : "sparkle"} />
                {message.kind === "prompt" ? "Prompt" : revealHidden(titleOfAgent(agent))}
              </h2>
              <p>
                <PlainText text={message.text} />
              </p>
            </div>
          )}
        </Fragment>
      ))}
      {note && (
        <p class="conversation-note muted" role="status">
          <Icon name="info" />
          {note}
        </p>
      )}
    </div>
  );
}

function moveAmongCalls(event: TargetedKeyboardEvent<HTMLElement>): void {
  const calls = [...event.currentTarget.querySelectorAll("button")];
  const at = calls.findIndex((call) => call === event.target);
  const places: Record<string, number> = {
    ArrowUp: at - 1,
    ArrowDown: at + 1,
    Home: 0,
    End: calls.length - 1,
  };
  const next = at < 0 ? undefined : calls[places[event.key] ?? -1];
  if (!next) return;
  event.preventDefault();
  next.focus();
}

interface ToolCallProps {
  call: Extract<Message, { kind: "tool" }>;
  isStop: boolean;
  onFocus: () => void;
}

function ToolCall({ call, isStop, onFocus }: ToolCallProps): JSX.Element {
  const [open, setOpen] = useState(false);
  const { name, subject, input, result, hasFailed } = call;
  const outcome = outcomeOfCall(call);
  return (
    <div class="call">
      <button
        aria-expanded={open}
        tabIndex={isStop ? 0 : -1}
        onFocus={onFocus}
        onClick={() => setOpen(!open)}
      >
        <Icon name={open ? "chevron-down" : "chevron-right"} />
        <span class="call-name clipped">{revealHidden(name)}</span>
        <span class="call-subject muted clipped">{revealHidden(subject)}</span>
        {outcome && (
          <span class={hasFailed ? "call-outcome failed" : "call-outcome muted"}>
            {hasFailed && <Icon name="error" />}
            {outcome}
          </span>
        )}
      </button>
      {open && (
        <dl>
          <dt class="muted">Input</dt>
          <dd>{input.trim() ? <PlainText text={input} /> : <i class="muted">Empty</i>}</dd>
          <dt class="muted">Result</dt>
          <dd>
            {result?.trim() ? (
              <PlainText text={result} />
            ) : (
              <i class="muted">{result === null ? "The log has none" : "Empty"}</i>
            )}
          </dd>
        </dl>
      )}
    </div>
  );
}

function PlainText({ text }: { text: string }): JSX.Element {
  return <>{useMemo(() => linesOfMessage(text).map(revealHidden).join("\n"), [text])}</>;
}
