/** @import { Profile } from "./api.js" */
import { call, download, jobPath } from "./client.js";
import { h, redraw } from "./dom.js";
import { bytes, count, duration, hasEnded, most, percent } from "./format.js";
import { Action, card, empty, field, meter, select, table } from "./widgets.js";

const [rowHeight, shownFunctions] = [20, 20];

/** @param {string} id @returns {import("./job.js").Tab} */
export function profileTab(id) {
  const taking = new Action();
  /** @type {Profile | undefined} */
  let taken;
  /** The frame that fills the width, or -1 for all. */
  let zoomed = -1;
  const zoom = (/** @type {number} */ frame) => {
    zoomed = frame === zoomed ? -1 : frame;
    redraw();
  };
  /** @param {(name: string) => string} value */
  async function take(value) {
    const path = `${jobPath(id)}/profile?${new URLSearchParams(["taskmanager", "kind", "seconds"].map((name) => [name, value(name)]))}`;
    if (value("to") !== "this page") return download(`${path}&format=pprof`, `${id}-${value("kind")}.pprof`);
    [taken, zoomed] = [await call("GET", path), -1];
  }
  return {
    suits: (job) => !hasEnded(job.status) || !!taken,
    view: (job) => [
      h("section.card.inline", {}, taking.form("profile", take, [
        field("Worker on", select("taskmanager", job.workers?.map((worker) => worker.taskmanager) ?? [])),
        field("Kind", select("kind", ["cpu", "heap", "goroutine"])),
        field("Seconds", h("input", { name: "seconds", type: "number", min: 1, max: 60, value: 5 })),
        field("To", select("to", ["this page", "a file for go tool pprof"])),
      ], "Take a profile"), taking.notice()),
      taken && (taken.frames.length === 0 ? card("Calls", empty("The profile has no samples: the worker did next to nothing.")) : [
        card(`Calls: ${spell(taken, taken.total)} in all`, h("p.note", {}, "Each function is above those that it calls. Click one to widen it, and again to go back."), flame(taken, zoomed, zoom)),
        card("Functions, by their own part", costliest(taken)),
      ]),
    ],
  };
}

/** @param {Profile} profile @param {number} value */
const spell = ({ unit }, value) => (unit === "nanoseconds" ? duration(value / 1e6) : unit === "bytes" ? bytes(value) : count(value));

/** The package's last element and the name, without type arguments. @param {string} name */
const shortName = (name) => name.replace(/\[.*\]/, "").replace(/^.*\//, "");

/** @param {Profile} profile @param {number} zoomed @param {(frame: number) => void} zoom */
function flame(profile, zoomed, zoom) {
  const next = [0];
  const placed = profile.frames.map((frame, at) => {
    const start = next[frame.depth];
    [next[frame.depth], next[frame.depth + 1]] = [start + frame.value, start];
    return { ...frame, at, start };
  });
  const { start: from, value: width } = placed[zoomed] ?? { start: 0, value: profile.total };
  const shown = placed.filter(({ start, value }) => start < from + width && start + value > from);
  return h("div.flame", { style: { height: `${rowHeight * (1 + most(shown.map((frame) => frame.depth)))}px` } }, shown.map((frame) => h("span", {
    class: frame.function.startsWith("github.com/sluice-engine/") ? "engine" : /^(main\.|[^/[]+\.[^/[]+\/)/.test(frame.function) ? "own" : "runtime",
    style: { top: `${rowHeight * frame.depth}px`, left: `${(100 * Math.max(0, frame.start - from)) / width}%`, width: `${100 * Math.min(1, frame.value / width)}%` },
    title: `${frame.function}\n${spell(profile, frame.value)}, ${percent(frame.value / profile.total)}`, onclick: () => zoom(frame.at),
  }, shortName(frame.function))));
}

/** @param {Profile} profile */
function costliest(profile) {
  /** @type {Map<string, number>} */
  const own = new Map();
  for (const frame of profile.frames) own.set(frame.function, (own.get(frame.function) ?? 0) + frame.self);
  return table([...own].filter(([, value]) => value > 0).sort(([, a], [, b]) => b - a).slice(0, shownFunctions), [
    ["Function", ([name]) => h("code", { title: name }, shortName(name)), "wide"],
    ["Own", ([, value]) => spell(profile, value), "number"],
    ["Share", ([, value]) => meter(percent(value / profile.total), ["busy", value / profile.total])],
  ]);
}
