/** @import { Span } from "./api.js" */
import { h } from "./dom.js";
import { duration, most, stateName } from "./format.js";
import { card, empty, legend } from "./widgets.js";

const colours = 8;
const ticks = 6;
/** The JobManager remembers so many that have ended. */
const kept = 1000;

/** @type {import("./job.js").Tab} */
export const timelineTab = {
  suits: (job) => !job.streaming || !!job.timeline,
  view({ timeline, chains }) {
    if (!timeline || !chains) return card("Tasks on slots", empty("No batch task has started."));
    const from = timeline[0].start_ms;
    const length = most(timeline.map(endOf)) - from || 1;
    const across = (/** @type {number} */ ms) => `${(100 * ms) / length}%`;
    const colourOf = (/** @type {number} */ chain) => `colour${chain % colours}`;
    const shown = [...new Set(timeline.map((span) => span.chain))].sort((a, b) => a - b);
    return card(timeline.length >= kept ? "The latest tasks on slots" : "Tasks on slots",
      h("div.timeline", {},
        lanesOf(timeline).map(([name, spans]) => [h("div.clipped", {}, name), h("div.lane", {}, spans.map((span) => h("span", {
          class: span.status === "FAILED" ? "bad" : span.status === "CANCELED" ? "done" : colourOf(span.chain),
          style: { left: across(span.start_ms - from), width: across(span.duration_ms) },
          title: `${chains[span.chain].name}\nsubtask ${span.subtask}, round ${(span.round ?? 0) + 1}, attempt ${(span.attempt ?? 0) + 1}\n${stateName(span.status)}, ${duration(span.duration_ms)}`,
        }, span.duration_ms > length / 30 && `${span.chain}.${span.subtask}`)))]),
        h("div"), h("div.axis", {}, Array.from({ length: ticks }, (_, tick) => h("span", {}, duration(from + (length * tick) / (ticks - 1)))))),
      legend(...shown.map((chain) => /** @type {[string, string]} */ ([colourOf(chain), `${chain}: ${chains[chain].name.replaceAll(" -> ", " → ")}`])), ["bad", "failed"], ["done", "cancelled"]));
  },
};

/** @param {Span} span */
const endOf = (span) => span.start_ms + span.duration_ms;

/** Slots have no numbers, so each task takes its TaskManager's first lane that is free. @param {Span[]} spans by their start */
function lanesOf(spans) {
  /** @type {Map<string, Span[][]>} */
  const nodes = new Map();
  for (const span of spans) {
    const lanes = nodes.get(span.taskmanager) ?? [];
    const free = lanes.find((lane) => endOf(lane[lane.length - 1]) <= span.start_ms + 0.01);
    if (free) free.push(span);
    else nodes.set(span.taskmanager, [...lanes, [span]]);
  }
  return [...nodes].sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }))
    .flatMap(([name, lanes]) => lanes.map((lane, slot) => /** @type {[string, Span[]]} */ ([`${name}, slot ${slot + 1}`, lane])));
}
