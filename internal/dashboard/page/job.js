/** @import { Job } from "./api.js" */
/** @import { View } from "./dom.js" */
import { checkpointsTab, failuresTab } from "./history.js";
import { call, jobPath } from "./client.js";
import { controls } from "./controls.js";
import { h } from "./dom.js";
import { eventTimeTab } from "./eventtime.js";
import { bytes, compact, count, duration, hasEnded, moment, most, percent, plural, rate, sum } from "./format.js";
import { graphTab } from "./graph.js";
import { logsTab } from "./logs.js";
import { metricsTab } from "./metrics.js";
import { profileTab } from "./profile.js";
import { subtasksTab } from "./subtasks.js";
import { timelineTab } from "./timeline.js";
import { badge, bar, tile } from "./widgets.js";

/** @typedef {{view: (job: Job) => View, load?: () => Promise<void>, suits?: (job: Job) => boolean}} Tab */

/** How many readings of the rate are drawn. */
const keptRates = 60;

/** @type {Record<string, string>} */
const findingNames = {
  restarting: "Restarting", slots: "Slots", waiting: "Waiting", stuck: "Stuck", checkpoint: "Checkpoints",
  watermark: "Watermark", skew: "Skew", bottleneck: "Bottleneck", spilling: "Spilling",
};

/** @param {string} id @returns {import("./main.js").Page} */
export function jobPage(id) {
  const tabs = new Map([
    ["Graph", graphTab()], ["Subtasks", subtasksTab()], ["Event time", eventTimeTab], ["Checkpoints", checkpointsTab], ["Failures", failuresTab],
    ["Timeline", timelineTab], ["Metrics", metricsTab], ["Logs", logsTab(id)], ["Profile", profileTab(id)],
  ]);
  const slug = (/** @type {string} */ name) => name.toLowerCase().replace(" ", "-");
  const current = () => [...tabs.keys()].find((name) => slug(name) === location.hash.split("/")[3]) ?? "Graph";
  const control = controls(id);
  /** @type {Job | undefined} */
  let loaded;
  /** @type {number[]} */
  let rates = [];
  return {
    title: () => loaded?.name ?? "Job",
    async load() {
      const tab = tabs.get(current())?.load?.();
      /** @type {[Job, void]} */
      const [job] = await Promise.all([loaded && hasEnded(loaded.status) ? loaded : call("GET", jobPath(id)), tab]);
      loaded = job;
      rates = [...rates.slice(1 - keptRates), readRate(job)];
    },
    view(overview) {
      const job = loaded;
      return job && [
        h("div.title", {},
          h("h1.clipped", { title: job.name }, job.name), badge(job.status, job.drained ? "drained" : job.stopped ? "stopped" : undefined), control.buttons(job, overview)),
        h("p.note.facts", {}, `${job.id} · ${job.streaming ? "streaming" : "batch"} · submitted ${moment(job.submitted)} UTC`,
          job.command && [" · ", h("code", {}, job.command.map((word) => (/^[^\s"']+$/.test(word) ? word : JSON.stringify(word))).join(" "))]),
        h("div", {}, control.panel(job)),
        findings(job),
        figures(job, rates),
        h("nav.tabs", {}, [...tabs].filter(([, tab]) => tab.suits?.(job) ?? true).map(([name]) =>
          h("a", { href: `#/jobs/${id}/${slug(name)}`, "aria-current": name === current() && "page" }, name))),
        h("div", { id: `tab ${current()}` }, tabs.get(current())?.view(job)),
      ];
    },
  };
}

/** That of the sources or, in a later stage, of the operator that takes most. @param {Job} job */
const readRate = ({ operators = [] }) => sum(operators.filter((operator) => operator.source).map((source) => source.rate_out)) || most(operators.map((operator) => operator.rate_in));

/** @param {Job} job */
function findings(job) {
  const all = job.diagnosis ?? [];
  /** @param {string} kind @param {string} name @param {string} text @param {string} [advice] */
  const row = (kind, name, text, advice) => h("div.finding", { class: kind }, h("b", {}, name), h("div", {}, h("div.text", {}, text), advice && h("div.note", {}, advice)));
  return h("div.findings", {},
    job.status === "FAILED" && row("failed", "Failed", job.error ?? ""),
    all.map((finding) => row(finding.kind, findingNames[finding.kind] ?? finding.kind, finding.text, finding.advice)),
    all.length === 0 && job.status === "RUNNING" && row("healthy", "Healthy", "Nothing holds the job up."));
}

/** @param {Job} job @param {number[]} rates */
function figures(job, rates) {
  const live = !hasEnded(job.status);
  const amount = (/** @type {number} */ records) => (records < 1e10 ? count(records) : compact(records));
  const top = most(rates) || 1;
  return h("div.tiles", {},
    tile("Records read", amount(job.records_read), job.progress >= 0 && live && [bar(["plain", job.progress]), ` ${percent(job.progress)}`]),
    tile("Records written", amount(job.records_written), job.spilled_bytes > 0 && `${bytes(job.spilled_bytes)} spilled`),
    tile("Rate", rate(live ? readRate(job) : (1000 * job.records_read) / job.duration_ms), !live ? "on average"
      : h("svg.spark", { viewBox: `0 -1 ${Math.max(1, rates.length - 1)} 18`, preserveAspectRatio: "none" }, h("polyline", { points: rates.map((value, at) => `${at},${16 - (16 * value) / top}`).join(" ") }))),
    tile("Duration", duration(job.duration_ms), job.rounds !== undefined && `round ${job.round} of ${job.rounds}`),
    tile("Parallelism", count(job.parallelism), live && `holds ${plural(job.slots, "slot")}`),
    job.streaming ? tile("Checkpoints", count(job.checkpoints), `${count(job.failed_checkpoints)} failed, ${plural(job.restarts, "restart")}`)
      : tile("Tasks retried", count(job.retries), `${count(job.speculated)} copied for being slow`));
}
