/** @import { Job, Overview, Savepoint } from "./api.js" */
/** @import { View } from "./dom.js" */
import { call, jobPath } from "./client.js";
import { h, redraw } from "./dom.js";
import { hasEnded } from "./format.js";
import { Action, field } from "./widgets.js";

/**
 * @typedef {object} Control
 * @property {string} name
 * @property {string} verb
 * @property {(job: Job, overview: Overview) => boolean} suits
 * @property {(job: Job) => View} fields
 * @property {(path: string, value: (name: string) => string) => Promise<string>} perform
 */

/** @param {string} hint */
const folderField = (hint) => field("Folder for the savepoint", h("input", { name: "folder" }), hint);

/** @type {Control[]} */
const all = [{
  name: "Savepoint", verb: "Take a savepoint",
  suits: (job) => job.streaming && !!job.checkpoint_dir,
  fields: () => folderField("By default the job's --savepoint. The job goes on."),
  async perform(path, value) {
    /** @type {Savepoint} */
    const written = await call("POST", `${path}/savepoints`, { "target-directory": value("folder") });
    return `The savepoint is in ${written.location}`;
  },
}, {
  name: "Rescale", verb: "Rescale",
  suits: (job, overview) => job.streaming && !!job.checkpoint_dir && !overview.embedded,
  fields: (job) => field("Parallelism", h("input", { name: "parallelism", type: "number", min: 1, required: true, placeholder: job.parallelism }), "The job goes on from a checkpoint."),
  async perform(path, value) {
    /** @type {Job} */
    const job = await call("PATCH", `${path}/rescaling?${new URLSearchParams({ parallelism: value("parallelism") })}`);
    return `The job goes on with a parallelism of ${job.parallelism}.`;
  },
}, {
  name: "Stop", verb: "Stop the job",
  suits: (job) => job.streaming,
  fields: () => [
    folderField("Optional. The job ends with a checkpoint, whose output is committed."),
    h("label", {}, h("input", { name: "drain", type: "checkbox" }), " Drain: close all windows first. It cannot then be resumed."),
  ],
  async perform(path, value) {
    /** @type {Savepoint} */
    const written = await call("POST", `${path}/stop`, { "target-directory": value("folder"), drain: value("drain") !== "" });
    return written.location ? `The job has stopped. Its savepoint is in ${written.location}` : "The job has stopped.";
  },
}, {
  name: "Cancel", verb: "Cancel the job",
  suits: () => true,
  fields: () => h("p", {}, "The job ends at once. What it has not committed is dropped."),
  perform: (path) => call("PATCH", path).then(() => ""),
}];

/** The buttons that change a job, each of which opens a form first. @param {string} id */
export function controls(id) {
  const action = new Action();
  /** @type {Control | undefined} */
  let open;
  const opener = (/** @type {Control | undefined} */ control) => () => {
    open = control;
    action.outcome = "";
    redraw();
  };
  return {
    /** @param {Job} job @param {Overview} overview */
    buttons: (job, overview) => !hasEnded(job.status) && h("div.buttons", {},
      all.filter((control) => control.suits(job, overview)).map((control) => h("button", { name: control.name, onclick: opener(control) }, control.name))),
    /** @param {Job} job */
    panel(job) {
      const control = open;
      return [control && !hasEnded(job.status) && h("section.card", {}, action.form(control.name, async (value) => {
        const outcome = await control.perform(jobPath(id), value);
        open = undefined;
        return outcome;
      }, control.fields(job), control.verb, h("button", { type: "button", onclick: opener(undefined) }, "Close"))), action.notice()];
    },
  };
}
