/** @import { Job, Overview, Submission } from "./api.js" */
import { call, send } from "./client.js";
import { h } from "./dom.js";
import { bytes } from "./format.js";
import { Action, field, select } from "./widgets.js";

const ownBinary = "a binary of my own";

/** @returns {import("./main.js").Page} */
export function submitPage() {
  const submitting = new Action();
  let chosen = "";
  return {
    title: () => "Submit a job",
    load: async () => {},
    view: (overview) => h("section.card.narrow", {},
      h("h1", {}, "Submit a job"),
      submitting.form("submit", (value, data) => submit(overview, value, data), [
        field("Job", select("job", [...(overview.builtins ?? []), ownBinary], (job) => { chosen = job; })),
        (chosen === ownBinary || !overview.builtins) && field("Binary", h("input", { name: "binary", type: "file", required: true }), `A program that calls dataflow.Main, built for ${overview.platform}.`),
        field("Arguments", h("input", { name: "args", placeholder: "--input /data/books --output /data/counts" }), "The job's own flags. Put quotes round one with blanks."),
        h("div.pair", {},
          field("Name", h("input", { name: "name" })),
          field("Parallelism", h("input", { name: "parallelism", type: "number", min: 1, placeholder: "the free slots" }))),
        field("Engine flags", h("input", { name: "flags", placeholder: "--checkpoint-dir /data/checkpoints --memory 1GiB" })),
        field("Folder", h("input", { name: "folder" }), "Where relative paths start, on every node."),
      ], "Submit"),
      submitting.notice()),
  };
}

/** @param {Overview} overview @param {(name: string) => string} value @param {FormData} data */
async function submit(overview, value, data) {
  const binary = data.get("binary");
  const settings = settingsOf(words(value("flags")));
  /** @type {Submission} */
  const submission = { args: words(value("args")), folder: value("folder"), settings };
  for (const name of ["name", "parallelism"]) if (value(name)) settings[name] = value(name);
  if (binary instanceof File) {
    settings.name ??= binary.name;
    submission.binaries = [await upload(binary, overview["max-upload"])];
  } else {
    submission.builtin = value("job");
  }
  /** @type {Job} */
  const job = await call("POST", "jobs", submission);
  // The form stays as it was typed, to be mended.
  if (job.misuse) throw new Error(job.error);
  location.hash = `#/jobs/${job.id}`;
}

/** @param {File} file @param {number} limit */
async function upload(file, limit) {
  if (file.size > limit) throw new Error(`${file.name} has ${bytes(file.size)}, and the cluster takes files of up to ${bytes(limit)}.`);
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", await file.arrayBuffer()));
  const hash = Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
  await send("PUT", `files/${hash}`, file);
  return hash;
}

/** Splits at blanks outside quotes. Nothing is expanded. @param {string} line */
function words(line) {
  const word = /(?:[^\s"']|"[^"]*"|'[^']*')+/g;
  if (line.replace(word, "").trim()) throw new Error(`A quote is not closed in: ${line}`);
  return (line.match(word) ?? []).map((text) => text.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
}

/** @param {string[]} flags */
function settingsOf(flags) {
  /** @type {Record<string, string>} */
  const settings = Object.create(null);
  for (let flag; (flag = flags.shift()) !== undefined;) {
    const [, name, given] = /^--([^=]+)(?:=(.*))?$/s.exec(flag === "-p" ? "--parallelism" : flag) ?? [];
    const value = given ?? (flags[0]?.startsWith("--") ? undefined : flags.shift());
    if (!name || value === undefined) throw new Error(`Engine flags are written --name value, which ${flag} is not.`);
    settings[name] = name in settings ? settings[name] + (name === "drop-state" ? "," : "\n") + value : value;
  }
  return settings;
}
