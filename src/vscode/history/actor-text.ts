// What the views say about who made a change.
import { nameOfActor, titleOfAgent, type Actor } from "../../model/agents";

/** "Claude": a sidebar has little room after the label. */
export function shortName(agent: string): string {
  return titleOfAgent(agent).replace(/ (Code|CLI)$/, "");
}

/** Nothing for an unknown actor. */
export function actorName(actor: Actor | undefined): string | undefined {
  if (!actor || actor.kind === "unknown") return undefined;
  return nameOfActor(actor.kind === "agent" ? { ...actor, agent: shortName(actor.agent) } : actor);
}

export function describeActor(actor: Actor | undefined): string {
  const name = actorName(actor);
  if (name === undefined) return "Who changed it is not known.";
  const why = actor?.kind === "agent" && actor.inferred && ": no tool named it, but no other turn was open";
  return `Changed by ${name}${why || ""}.`;
}
