import { h } from "./dom.js";
import { count, duration, moment, sum } from "./format.js";
import { card, table, tile } from "./widgets.js";

/** @param {string | undefined} watermark @param {number} now */
const behind = (watermark, now) => watermark && duration(Math.max(0, now - Date.parse(watermark)));

/** @type {import("./job.js").Tab} */
export const eventTimeTab = {
  suits: (job) => job.streaming,
  view(job) {
    const { chains = [], operators = [], tasks = [], watermark, watermark_reached: reached } = job;
    const lagging = operators.filter((operator) => operator.backlog !== undefined);
    const headOf = (/** @type {number} */ chain) => operators[chains[chain].operators[0]];
    return [
      h("div.tiles", {},
        tile("Watermark (UTC)", moment(watermark) || "none", watermark && `${behind(watermark, Date.now())} behind the clock`),
        tile("Held by", h("div.clipped", { title: job.watermark_held_by }, job.watermark_held_by ?? "nothing"), job.watermark_held_ms !== undefined && `unmoved for ${duration(job.watermark_held_ms)}`),
        tile("Furthest split (UTC)", moment(reached) || "none", reached && watermark && `${behind(watermark, Date.parse(reached))} ahead`),
        tile("Source lag", lagging.length > 0 ? count(sum(lagging.map((source) => source.backlog ?? 0))) : "unknown", lagging.length > 0 ? "records yet to read" : "no source reports any")),
      card("Sources", table(tasks.filter((task) => headOf(task.chain).source), [
        ["Source", (task) => headOf(task.chain).name, "wrapped"],
        ["Subtask", (task) => task.subtask, "number"],
        ["Records read", (task) => count(task.records), "number"],
        ["Yet to read", (task) => task.backlog !== undefined && count(task.backlog), "number"],
        ["Watermark (UTC)", (task) => moment(task.watermark)],
        ["Behind the clock", (task) => behind(task.watermark, Date.now()), "number"],
      ], "No source runs.")),
      card("Chains", table(chains, [
        ["Chain", (chain, id) => `${id}: ${chain.name.replaceAll(" -> ", " → ")}`, "wrapped"],
        ["Watermark (UTC)", (chain) => moment(chain.watermark) || "none"],
        ["Behind the furthest split", (chain) => reached && behind(chain.watermark, Date.parse(reached)), "number"],
      ], "The job has no plan yet.")),
    ];
  },
};
