import type { Review, Timeline } from "../model/pages/review";
import type { HostNews, Reply, ReviewStatus } from "../model/pages/review-messages";
import type { Selection } from "./timeline/selection";

/** What the reader has chosen. It outlasts a refresh, and the next comparison. */
export interface Choices {
  path?: string;
  filter?: string;
  sideBySide?: boolean;
  ignoreWhitespace?: boolean;
  showsContext?: boolean;
  showsConversation?: boolean;
}

export interface PageState {
  status: ReviewStatus;
  /** It stays while the next is loading, so that a replay does not flicker. */
  review?: Review;
  timeline: Reply<Timeline> | null;
  /** Set by the timeline, which does not wait for a comparison before it moves on. */
  picked?: Selection;
  choices: Choices;
  /** Counts the times that a shown turn has gone on. */
  progress: number;
}

export type PageEvent =
  HostNews | { type: "picked"; selection: Selection } | { type: "chose"; choice: Choices };

export const INITIAL_STATE: PageState = {
  status: { stage: "loading" },
  timeline: null,
  choices: {},
  progress: 0,
};

export function nextState(state: PageState, event: PageEvent): PageState {
  switch (event.type) {
    case "opened":
      // A filter or a fold left from before would hide part of what a command means to show.
      return {
        ...state,
        review: undefined,
        picked: undefined,
        choices: { ...state.choices, filter: "", showsConversation: undefined },
      };
    case "turnWentOn":
      return { ...state, progress: state.progress + 1 };
    case "waiting":
      return { ...state, review: state.review && { ...state.review, waiting: event.waiting } };
    case "timeline":
      return { ...state, timeline: event.timeline };
    case "picked":
      return { ...state, picked: event.selection };
    case "chose":
      return { ...state, choices: { ...state.choices, ...event.choice } };
    case "status": {
      const { status } = event;
      if (status.stage === "loading") return { ...state, status };
      const review = status.stage === "ready" ? status.review : undefined;
      const choices = { ...state.choices, path: review?.path ?? state.choices.path };
      return { ...state, status, review, choices };
    }
  }
}
