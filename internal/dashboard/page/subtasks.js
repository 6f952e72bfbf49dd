/** @import { Job } from "./api.js" */
import { h } from "./dom.js";
import { bytes, count, duration, most, plural, rate, sum } from "./format.js";
import { badge, card, meter, table, tile, timeSpent } from "./widgets.js";

/** Of a chain with more subtasks, those with the most records are shown. */
const shownSubtasks = 64;
const levels = ["PROCESS_LOCAL", "NODE_LOCAL", "NO_PREF", "RACK_LOCAL", "ANY"];

/** @returns {import("./job.js").Tab} */
export const subtasksTab = () => ({
  view: (job) => [
    h("div.tiles", {},
      levels.map((level) => tile(level, count(job.locality?.[level] ?? 0), "tasks")),
      tile("Read locally", bytes(job.local_bytes), `${bytes(job.remote_bytes)} from other nodes`)),
    job.set_aside && h("p.notice", {}, `The job keeps off ${job.set_aside.join(", ")}, having failed there.`),
    job.chains?.map((chain, id) => card(`Chain ${id}: ${chain.name.replaceAll(" -> ", " → ")}`, subtaskTable(job, id))),
  ],
});

/** @param {Job} job @param {number} chain */
export function subtaskTable(job, chain) {
  const all = job.tasks?.filter((task) => task.chain === chain) ?? [];
  const records = all.map((task) => task.records);
  const largest = most(records);
  const skewed = job.operators?.some((operator) => operator.chain === chain && operator.skew);
  const shown = all.length > shownSubtasks ? all.toSorted((a, b) => b.records - a.records).slice(0, shownSubtasks) : all;
  return [
    all.length > 1 && largest > 0 && h("p.note", {}, `Skew: the fullest of the ${plural(all.length, "subtask")} has ${((largest * all.length) / sum(records)).toFixed(2)} times the mean.`,
      shown !== all && ` The ${shownSubtasks} fullest are shown.`),
    table(shown, [
      ["Subtask", (task) => [task.subtask, h("span.note", {}, task.attempt > 0 && ` attempt ${task.attempt + 1}`, task.speculative && ", a copy")], "first"],
      ["Status", (task) => badge(task.status), "second"],
      ["Records", (task) => meter(count(task.records), [skewed && task.records === largest ? "bad" : "plain", task.records / largest]), "fifth"],
      ["Rate", (task) => rate(task.rate), "number"],
      ["Time spent", timeSpent, "quarter"],
      ["Duration", (task) => duration(task.duration_ms), "number"],
      ["TaskManager", (task) => task.taskmanager],
      ["Locality", (task) => h("span", { title: `${bytes(task.local_bytes)} local, ${bytes(task.remote_bytes)} remote` }, task.locality)],
    ], "None has started."),
  ];
}
