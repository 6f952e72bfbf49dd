/** @import { Histogram, Operator } from "./api.js" */
import { h } from "./dom.js";
import { count, most, sum } from "./format.js";
import { card, table } from "./widgets.js";

const figure = new Intl.NumberFormat("en", { maximumSignificantDigits: 4, maximumFractionDigits: 0, roundingPriority: "morePrecision" }).format;

/** @type {import("./job.js").Tab} */
export const metricsTab = {
  view({ operators = [] }) {
    /** @template Value @param {(operator: Operator) => Record<string, Value> | undefined} of */
    const named = (of) => operators.flatMap((operator) => Object.entries(of(operator) ?? {}).map(([name, value]) => ({ operator: operator.name, name, value })));
    return [
      card("Counters", table(named((operator) => operator.counters), [
        ["Name", (row) => row.name, "wrapped"], ["Operator", (row) => row.operator], ["Total", (row) => count(row.value), "number"],
      ], "The job has none. Subtask.Counter makes one.")),
      card("Gauges", table(operators.flatMap((operator) => operator.gauges?.map((gauge) => ({ ...gauge, operator: operator.name })) ?? []), [
        ["Name", (row) => row.name, "wrapped"], ["Operator", (row) => row.operator], ["Subtask", (row) => row.subtask, "number"], ["Value", (row) => figure(row.value), "number"],
      ], "The job has none. Subtask.Gauge makes one.")),
      card("Histograms", table(named((operator) => operator.histograms), [
        ["Name", (row) => row.name, "wrapped"], ["Operator", (row) => row.operator], ["Buckets", (row) => buckets(row.value)],
        ["Values", (row) => count(sum(row.value.counts)), "number"],
        ["Mean", ({ value }) => sum(value.counts) > 0 && figure(value.sum / sum(value.counts)), "number"],
        ["Median", (row) => quantile(row.value, 0.5), "number"], ["99th percentile", (row) => quantile(row.value, 0.99), "number"],
      ], "The job has none. Subtask.Histogram makes one.")),
    ];
  },
};

/** @param {Histogram} histogram @param {number} bucket */
const boundOf = ({ bounds }, bucket) => (bucket < bounds.length ? `≤ ${figure(bounds[bucket])}` : `> ${figure(bounds.at(-1) ?? -Infinity)}`);

/** @param {Histogram} histogram */
const buckets = (histogram) => h("div.columns.small", {}, histogram.counts.map((values, bucket) =>
  h("span.plain", { title: `${boundOf(histogram, bucket)}: ${count(values)}`, style: { height: `${(100 * values) / (most(histogram.counts) || 1)}%` } })));

/** @param {Histogram} histogram @param {number} share */
function quantile(histogram, share) {
  let left = share * sum(histogram.counts);
  return left > 0 && boundOf(histogram, histogram.counts.findIndex((values) => (left -= values) <= 0));
}
