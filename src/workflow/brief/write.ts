// A summary for a fresh conversation with any agent. It states facts, and stays under 8,000 characters.
import { clip } from "../../model/wording";
import { markdownCode as code } from "../../model/wording/markdown";
import type { BriefFacts } from "./facts";
import { goalAmong } from "./goal";
import { block, ends, inBrackets, list, share, start, type Section } from "./layout";
import { overviewOf, progressOf, UNDONE_SINCE } from "./overview";
import { ARRIVED, promptsSection, undoneSection } from "./prompts";

/** The rest is for the empty lines between the sections. */
const ROOM = 7950;
/** These gain little from more, even when there is room. */
const MOST = { overview: 2400, message: 1500, plan: 1500, memory: 500, files: 1400 };
const REWOUND_HEADING = "## Files that have changed since this conversation last saw them";

export function writeBrief(facts: BriefFacts): string {
  const { plan, undone, changes, state } = facts;
  const goal = goalAmong(facts.prompts);
  const first = goal?.prompt ?? facts.prompts.find(({ text }) => text !== null);
  const overview = list("# Session brief", MOST.overview, overviewOf(facts, goal), (line) => line);
  const planHeading = `## The plan that the agent proposed${inBrackets([plan?.hasArrived && ARRIVED])}`;
  const sections = share(ROOM - overview.length, [
    section(32, (room) => promptsSection(facts, first, room)),
    section(
      7,
      (room) => list(REWOUND_HEADING, room, facts.changedSinceRewind, (path) => code(clip(path, 150))),
      MOST.files,
    ),
    section(12, (room) => closingSection(facts, room), MOST.message),
    section(15, (room) => undoneSection(undone, first, room)),
    section(16, (room) => decisionsSection(facts, room)),
    section(10, (room) => tasksSection(facts, room)),
    section(5, (room) => quote(planHeading, plan?.text, room, 0.7), MOST.plan),
    section(
      3,
      (room) => list("## Memory and instructions", room, state.agent.memory, (path) => code(clip(path, 150))),
      MOST.memory,
    ),
    section(
      7,
      (room) =>
        list(
          "## Files changed, most recent first",
          room,
          changes,
          ({ path, kind }) => `${code(clip(path, 150))} (${kind})`,
        ),
      MOST.files,
    ),
  ]);
  return `${[overview, ...sections].filter(Boolean).join("\n\n")}\n`;
}

function section(weight: number, write: Section["write"], most = ROOM): Section {
  return { weight, write: (room) => write(Math.min(room, most)) };
}

function quote(heading: string, text: string | undefined, room: number, head: number): string {
  return text?.trim() ? `${heading}\n\n${block(text, room - heading.length - 2, head)}` : "";
}

function closingSection({ closing, branch: now }: BriefFacts, room: number): string {
  const quotes = closing.map(({ text, after, isStale, branch }, place) => {
    const notes = inBrackets([
      after.hasArrived && ARRIVED,
      isStale && "may be out of date: earlier work was undone since",
      branch !== null &&
        branch !== now &&
        `said on the branch ${code(clip(branch, 60))}, which is no longer checked out`,
    ]);
    const heading = `## The agent's ${place === 0 ? "closing" : "earlier"} message, after prompt ${after.ordinal}${notes}`;
    // What remains is usually said last.
    return quote(heading, text, Math.floor(room / closing.length) - 2, 0.25);
  });
  return quotes.filter(Boolean).join("\n\n");
}

function decisionsSection({ decisions }: BriefFacts, room: number): string {
  return list(
    "## Decisions, newest first",
    room,
    decisions.toReversed(),
    // An answer's note comes after the text of the request.
    ({ text, isUndone }) => `${ends(text, 500, 0.3)}${inBrackets([isUndone && UNDONE_SINCE])}`,
    ({ isUsers, isRejection }) => Number(isUsers) + Number(isRejection),
  );
}

function tasksSection({ state: { agent }, usersTasks }: BriefFacts, room: number): string {
  return list(
    `## Open tasks (${progressOf(agent.tasks)})`,
    room,
    agent.tasks.filter(({ status }) => status === "pending" || status === "in_progress"),
    ({ title, status }) =>
      `[ ] ${start(title, 250)}${inBrackets([
        status === "in_progress" && "in progress",
        usersTasks.has(title) && "added by the user",
      ])}`,
    ({ title, status }) => Number(status === "in_progress" || usersTasks.has(title)),
  );
}
