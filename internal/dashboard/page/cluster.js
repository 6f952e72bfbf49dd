/** @import { Jobs, Overview, Summary, TaskManager, TaskManagers, Worker } from "./api.js" */
import { call } from "./client.js";
import { h } from "./dom.js";
import { bytes, count, duration, hasEnded, moment, plural, sum } from "./format.js";
import { badge, bar, card, meter, table, tile } from "./widgets.js";

/** More slots than this are drawn as a bar. */
const drawnSlots = 32;

/** @returns {import("./main.js").Page} */
export function clusterPage() {
  /** @type {[Jobs, TaskManagers] | undefined} */
  let loaded;
  return {
    title: () => "Cluster",
    load: async () => { loaded = await Promise.all([call("GET", "jobs"), call("GET", "taskmanagers")]); },
    view: (overview) => loaded && view(overview, loaded[0].jobs.toReversed(), loaded[1].taskmanagers, loaded[1].workers ?? []),
  };
}

/** @param {Overview} overview @param {Summary[]} jobs @param {TaskManager[]} members @param {Worker[]} workers */
function view(overview, jobs, members, workers) {
  const standbys = overview.jobmanagers?.filter((address) => address !== overview.address) ?? [];
  const on = (/** @type {TaskManager} */ member) => workers.filter((worker) => worker.taskmanager === member.id);
  const used = (/** @type {Worker[]} */ some) => sum(some.map((worker) => worker.memory_used));
  return [
    overview.waiting && h("p.notice", {}, overview.waiting),
    h("div.tiles", {},
      tile("TaskManagers", count(overview.taskmanagers), standbys.length > 0 && `standing by: ${standbys.join(", ")}`),
      tile("Slots in use", count(overview["slots-total"] - overview["slots-available"]), `of ${count(overview["slots-total"])}`),
      tile("Memory in use", bytes(used(workers)), `of ${bytes(sum(members.map((member) => member.memory)))}`),
      tile("Running jobs", count(overview["jobs-running"])),
      tile("Finished jobs", count(overview["jobs-finished"]), `${count(overview["jobs-failed"])} failed, ${count(overview["jobs-cancelled"])} cancelled`)),
    card("Running jobs", jobTable(jobs.filter((job) => !hasEnded(job.status)), "No job is running.")),
    card("TaskManagers", table(members, [
      ["Name", (member) => [member.id, h("div.note", {}, [member.host, member.rack, member.platform].filter(Boolean).join(" · "))]],
      ["Slots", slots],
      ["In its slots", (member) => on(member).map((worker) => h("div.clipped", {},
        jobLink(jobs.find((job) => job.id === worker.job) ?? { id: worker.job ?? "", name: "" }), h("span.note", {}, ` ${plural(worker.slots, "slot")}, ${bytes(worker.memory_used)}`))), "wide"],
      ["Memory", (member) => meter(`${bytes(used(on(member)))} of ${bytes(member.memory)}`, ["plain", used(on(member)) / member.memory])],
      ["Data port", (member) => member.address],
    ], "No TaskManager has joined.")),
    card("Jobs that have ended", jobTable(jobs.filter((job) => hasEnded(job.status)), "No job has ended yet.")),
  ];
}

/** @param {TaskManager} member */
function slots({ slotsNumber: all, freeSlots: free }) {
  const cells = all > drawnSlots ? bar(["plain", 1 - free / all]) : h("span.slots", {}, Array.from({ length: all }, (_, slot) => h("i", { class: slot < all - free ? "plain" : "" })));
  return h("span.meter", {}, cells, h("span", {}, `${all - free} of ${all}`));
}

/** @param {{id: string, name: string}} job */
const jobLink = (job) => h("a", { href: `#/jobs/${encodeURIComponent(job.id)}` }, job.name || job.id);

/** @param {Summary[]} jobs @param {string} whenEmpty */
const jobTable = (jobs, whenEmpty) => table(jobs, [
  ["Job", (job) => [h("div.clipped", {}, jobLink(job)), h("div.note", {}, job.id)]],
  ["Status", (job) => badge(job.status)],
  ["Diagnosis", (job) => h("div.clamped", {}, job.headline), "wide"],
  ["Parallelism", (job) => job.parallelism, "number"],
  ["Submitted (UTC)", (job) => moment(job.submitted)],
  ["Duration", (job) => duration(Math.max(0, (job.ended ? Date.parse(job.ended) : Date.now()) - Date.parse(job.submitted))), "number"],
], whenEmpty);
