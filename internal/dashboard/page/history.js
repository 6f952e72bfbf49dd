/** @import { Checkpoint, Failure } from "./api.js" */
import { h } from "./dom.js";
import { bytes, duration, moment, most } from "./format.js";
import { badge, card, empty, table } from "./widgets.js";

/** @type {import("./job.js").Tab} */
export const checkpointsTab = {
  suits: (job) => job.streaming,
  view(job) {
    const all = job.checkpoint_history ?? [];
    if (all.length === 0) return card("Checkpoints", empty(job.checkpoint_dir ? "None has been taken yet." : "The job takes none: it was started without --checkpoint-dir."));
    const ended = all.filter((checkpoint) => checkpoint.status !== "RUNNING");
    return [
      h("div.pair", {}, chart("Duration", ended, (checkpoint) => checkpoint.duration_ms, duration), chart("Size", ended, (checkpoint) => checkpoint.size, bytes)),
      card("The latest checkpoints",
        h("p.note", {}, `In ${job.checkpoint_dir}.`, job.resumed_from && ` The job was resumed from ${job.resumed_from}.`),
        table(all.toReversed(), [
          ["Number", (checkpoint) => checkpoint.number, "first"],
          ["Status", ({ status }) => badge(status, { FINISHED: "completed", RUNNING: "under way" }[status])],
          ["Started (UTC)", (checkpoint) => moment(checkpoint.started)],
          ["Duration", (checkpoint) => duration(checkpoint.duration_ms), "number"],
          ["Size", (checkpoint) => checkpoint.status === "FINISHED" && bytes(checkpoint.size), "number"],
          ["Note", ({ error, awaited, savepoint }) => error ?? (awaited ? `waits for ${awaited}` : savepoint && `savepoint ${savepoint}`), "wide"],
        ])),
    ];
  },
};

/** @param {string} title @param {Checkpoint[]} all @param {(checkpoint: Checkpoint) => number} valueOf @param {(value: number) => string} spell */
function chart(title, all, valueOf, spell) {
  const top = most(all.map(valueOf));
  return card(`${title}, up to ${spell(top)}`, h("div.columns", {}, all.map((checkpoint) => h("span", {
    class: checkpoint.status === "FAILED" ? "bad" : "plain", title: `${checkpoint.number}: ${spell(valueOf(checkpoint))}`,
    style: { height: `${(100 * valueOf(checkpoint)) / (top || 1)}%` },
  }))));
}

/** @type {import("./job.js").Tab} */
export const failuresTab = {
  view(job) {
    /** @type {Failure[][]} */
    const episodes = [];
    for (const failure of job.failures ?? []) {
      if (failure.root || episodes.length === 0) episodes.unshift([]);
      episodes[0].push(failure);
    }
    return [
      job.status === "FAILED" && card("What ended the job", h("pre.cause", {}, job.error)),
      job.status !== "FAILED" && episodes.length === 0 && card("Failures", empty("Nothing has failed.")),
      episodes.map(([root, ...later]) => card(`Root cause, at ${moment(root.time)} UTC`,
        h("pre.cause", {}, root.cause || root.reaction), root.cause && h("p.note", {}, `Then: ${root.reaction}.`),
        later.length > 0 && table(later, [
          ["Afterwards (UTC)", (failure) => moment(failure.time)],
          ["Cause", (failure) => (failure.cause === root.cause ? "the same" : h("pre", {}, failure.cause)), "wrapped"],
          ["Then", (failure) => failure.reaction, "wrapped"],
        ]))),
    ];
  },
};
