// A Spec Kit feature's files, stage by stage.
import type { Session } from "../support/engine";

export const FEATURE = "specs/001-login";
export const MARKER = { ".specify/memory/constitution.md": "Rules" };
export const spec = { [`${FEATURE}/spec.md`]: "# Feature Specification: Sign in\n" };
export const plan = { [`${FEATURE}/plan.md`]: "# Plan\n" };
export const TASKS = `${FEATURE}/tasks.md`;

export const tasks = (done: number) => ({
  [TASKS]: ["T001 Table", "T002 Route", "T003 Form"]
    .map((title, n) => `- [${n < done ? "X" : " "}] ${title}\n`)
    .join(""),
});

export const phaseOf = async (session: Session) => (await session.call("overview")).workflow.phase;
