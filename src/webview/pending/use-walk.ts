// Keeps and undoes hunks, and moves the focus from one to the next.
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { ReviewKey, Verdict } from "../../model/pages/review-messages";
import type { Waiting } from "../../model/pages/waiting";
import { hearWalkNews, tell } from "../host";
import { stopAfter, stopBeside, type Stop } from "./stops";

/** A hunk's bar, or one of the bar's buttons. */
interface Place {
  id: string;
  verdict?: Verdict;
}

export interface Walk {
  /** The hunk that has the focus, or is about to. Its bar must stay drawn. */
  current: string | undefined;
  /** What a screen reader says of the last keep or undo. */
  said: string;
  settle(verdict: Verdict, hunks: string[], path?: string): void;
  move(direction: 1 | -1): void;
  /** The file's pane has drawn the hunks that wait in it now. */
  onDrawn(hunks: readonly string[]): void;
}

interface Options {
  stops: Stop[];
  waiting: Waiting | null;
  selected: number;
  onSelect(index: number): void;
}

const DONE = { keep: "Kept", undo: "Undone" };

export function useWalk(options: Options): Walk {
  const latest = useRef(options);
  latest.current = options;
  const [current, setCurrent] = useState<string>();
  const [said, setSaid] = useState("");
  const [answer, setAnswer] = useState<{ isDone: boolean }>();
  const [, redraw] = useState({});
  /** `isUnseen`: the focus came here only because its own hunk went. `nth` is among the bars that are drawn. */
  const here = useRef<(Place & { nth: number; isUnseen?: boolean }) | undefined>(undefined);
  const target = useRef<(Place & { takesFocus: boolean }) | undefined>(undefined);
  const asked = useRef<{ verdict: Verdict; hunks: string[]; stops: Stop[] } | undefined>(undefined);

  const goTo = (stop: Stop | undefined, verdict: Verdict | undefined, takesFocus: boolean): void => {
    if (!stop) return;
    target.current = { id: stop.id, verdict, takesFocus };
    setCurrent(stop.id);
    redraw({});
    latest.current.onSelect(stop.index);
  };
  const move = (direction: 1 | -1): void => {
    const { stops, selected } = latest.current;
    const from = target.current ?? here.current;
    const isInFile = stops.some(({ id, index }) => id === from?.id && index === selected);
    goTo(stopBeside(stops, isInFile ? from?.id : undefined, selected, direction), from?.verdict, true);
  };
  const settle: Walk["settle"] = (verdict, hunks, path) => {
    // A second press must not ask twice.
    if (asked.current || hunks.length === 0) return;
    const { stops, waiting } = latest.current;
    asked.current = { verdict, hunks, stops };
    tell({ type: "settle", verdict, hunks, path, turn: waiting?.turn });
  };
  const press = (key: ReviewKey): void => {
    if (key === "next" || key === "previous") return move(key === "next" ? 1 : -1);
    if (target.current || asked.current) return;
    const stop = latest.current.stops.find(({ id }) => id === here.current?.id);
    // Nothing is acted on unseen, so the key only leads there.
    if (!stop) move(1);
    else if (here.current?.isUnseen || !isInSight(barOf(stop.id))) goTo(stop, undefined, true);
    else settle(key, [stop.id], stop.path);
  };
  /** The focus must not fall out of the page with the element that had it. */
  const rescueFocus = (): void => {
    if (!latest.current.waiting || target.current) return;
    if (!document.hasFocus() || document.activeElement !== document.body) return;
    const was = here.current;
    const same = was && elementAt(was);
    const nearest = was && bars().at(Math.min(was.nth, bars().length - 1));
    (same ?? nearest ?? document.querySelector<HTMLElement>(".file-list, .all-reviewed"))?.focus({
      preventScroll: true,
    });
    if (here.current && was) here.current.isUnseen = !same || was.isUnseen;
  };

  useEffect(() => {
    const follow = ({ target: element }: FocusEvent): void => {
      const bar = element instanceof HTMLElement ? element.closest<HTMLElement>("[data-hunk]") : null;
      const id = bar?.dataset.hunk;
      const verdict = (["keep", "undo"] as const).find(
        (each) => id && element === elementAt({ id, verdict: each }),
      );
      here.current = bar && id ? { id, verdict, nth: bars().indexOf(bar) } : undefined;
      if (!target.current) setCurrent(id);
    };
    const giveUp = (): void => (target.current = undefined);
    document.addEventListener("focusin", follow);
    document.addEventListener("pointerdown", giveUp);
    // A question in a dialog takes the focus out of the page.
    window.addEventListener("focus", rescueFocus);
    const stopHearing = hearWalkNews((news) => (news.type === "key" ? press(news.key) : setAnswer(news)));
    return () => {
      document.removeEventListener("focusin", follow);
      document.removeEventListener("pointerdown", giveUp);
      window.removeEventListener("focus", rescueFocus);
      stopHearing();
    };
  }, []);

  useLayoutEffect(() => {
    const { current: done } = asked;
    asked.current = undefined;
    if (!done || !answer?.isDone) return;
    const { stops } = latest.current;
    setSaid(`${DONE[done.verdict]}. ${stops.length} left to review.`);
    goTo(stopAfter(done.stops, done.hunks, stops), done.verdict, false);
  }, [answer]);

  useLayoutEffect(() => {
    if (!options.stops.some(({ id }) => id === target.current?.id)) target.current = undefined;
    rescueFocus();
  }, [options.waiting, options.selected, answer]);

  const onDrawn: Walk["onDrawn"] = (hunks) => {
    const place = target.current;
    target.current = undefined;
    if (!place || !hunks.includes(place.id)) return rescueFocus();
    const bar = barOf(place.id);
    if (bar) reveal(bar);
    // A hunk that is not plainly a part of a turn's diff has no bar, and the whole file's button must not be pressed for it.
    const element = elementAt(place) ?? document.querySelector<HTMLElement>(".file-verdicts");
    if (place.takesFocus || document.hasFocus()) element?.focus({ preventScroll: true });
    if (here.current) here.current.isUnseen = false;
  };

  return { current, said, settle, move, onDrawn };
}

function bars(): HTMLElement[] {
  return [...document.querySelectorAll<HTMLElement>("[data-hunk]")];
}

function barOf(id: string): HTMLElement | undefined {
  return bars().find(({ dataset }) => dataset.hunk === id);
}

function elementAt({ id, verdict }: Place): HTMLElement | undefined {
  const bar = barOf(id);
  return verdict ? (bar?.querySelector<HTMLElement>(`[data-verdict="${verdict}"]`) ?? undefined) : bar;
}

/** How far down its diff's visible part a bar is, from 0 to 1. One that stands above the diff is always at the top. */
function depthOf(bar: HTMLElement): number {
  const view = bar.closest(".diff")?.getBoundingClientRect();
  return view ? (bar.getBoundingClientRect().top - view.top) / view.height : 0;
}

function isInSight(bar: HTMLElement | undefined): boolean {
  return !!bar && depthOf(bar) >= 0 && depthOf(bar) < 1;
}

/** With room for the hunk's lines below it. */
function reveal(bar: HTMLElement): void {
  const [diff, depth] = [bar.closest(".diff"), depthOf(bar)];
  if (diff && (depth < 0 || depth > 0.6)) diff.scrollTop += (depth - 0.2) * diff.clientHeight;
}
