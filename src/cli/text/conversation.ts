// A turn's conversation as text. All that was said is indented, so none of it can pass for a heading.
import { titleOfAgent } from "../../model/agents";
import type { Message, TurnConversation } from "../../model/conversation";
import {
  describeLack,
  describeOmitted,
  linesOfMessage,
  outcomeOfCall,
} from "../../model/wording/conversation";
import { abridged, styled, verbatim, type Line } from "./line";

export function conversationLines(conversation: TurnConversation): Line[] {
  const { agent, messages, omitted } = conversation;
  const blocks = messages.map((message) => messageLines(message, agent));
  if (omitted) blocks.splice(omitted.at, 0, [styled("dim", `… ${describeOmitted(omitted.count)} …`)]);
  const lack = describeLack(conversation);
  if (lack) blocks.push([styled("yellow", lack)]);
  return blocks.flatMap((block, index) => (index > 0 ? ["", ...block] : block));
}

function messageLines(message: Message, agent: string): Line[] {
  if (message.kind !== "tool")
    return [
      styled("bold", message.kind === "prompt" ? "Prompt" : titleOfAgent(agent)),
      ...indented("  ", message.text),
    ];
  const { name, subject, input, result } = message;
  const outcome = outcomeOfCall(message);
  return [
    [
      styled("cyan", `Tool ${name}`),
      ...(outcome ? [styled("red", ` (${outcome})`)] : []),
      ...(subject ? [abridged(` ${subject}`)] : []),
    ],
    ...indented("  > ", input).map((line) => verbatim(line, "dim")),
    ...indented("  | ", result ?? "").map((line) => verbatim(line)),
  ];
}

function indented(margin: string, text: string): string[] {
  if (text.trim() === "") return [];
  return linesOfMessage(text).map((line) => (margin + line.replaceAll("\t", "    ")).trimEnd());
}
