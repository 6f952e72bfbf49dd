/** @import { LogLine } from "./api.js" */
import { download, jobPath, send } from "./client.js";
import { h, redraw } from "./dom.js";
import { plural } from "./format.js";
import { Action, empty, field, select } from "./widgets.js";

/** The end of the log that is fetched, in bytes, and the most lines of it that are shown. */
const [tail, shownLines] = [256 << 10, 500];

/** @param {string} id @returns {import("./job.js").Tab} */
export function logsTab(id) {
  const saving = new Action();
  const filter = { operator: "", level: "", text: "" };
  /** @type {LogLine[]} */
  let lines = [];
  return {
    async load() {
      lines = (await (await send("GET", `${jobPath(id)}/logs?tail=${tail}`)).text()).split("\n").flatMap(parse);
    },
    view(job) {
      const matching = lines.filter((line) => (!filter.operator || line.operator === filter.operator) && (!filter.level || line.level === filter.level)
        && `${line.from} ${line.message} ${fieldsOf(line)}`.toLowerCase().includes(filter.text.toLowerCase())).slice(-shownLines).reverse();
      return h("section.card", {},
        h("div.filters", {},
          field("Operator", select("operator", ["", ...new Set(job.operators?.map((operator) => operator.name))], (chosen) => { filter.operator = chosen; })),
          field("Level", select("level", ["", "ERROR", "WARN", "INFO", "OUTPUT"], (chosen) => { filter.level = chosen; })),
          field("Text", h("input", { type: "search", oninput: (event) => { filter.text = /** @type {HTMLInputElement} */ (event.target).value; redraw(); } })),
          h("button", { onclick: () => saving.run(() => download(`${jobPath(id)}/logs`, `${id}.jsonl`)) }, "Download all")),
        saving.notice(),
        matching.length === 0 ? empty("The end of the log has no such line.") : [
          h("p.note", {}, `The latest ${plural(matching.length, "line")}, newest first, in UTC.`),
          h("div.log", {}, matching.map((line) => [
            h("span.note", { title: line.time }, line.time.slice(11, 19)), h("span", { class: `level-${line.level}` }, line.level), h("span.note.clipped", {}, line.from),
            h("span.message", {}, line.operator && h("b", {}, `${line.operator}[${line.subtask}] `), line.message, h("span.note", {}, fieldsOf(line))),
          ])),
        ]);
    },
  };
}

/** The first line may be a part of one, and a crash may have cut another short. @param {string} text @returns {LogLine[]} */
function parse(text) {
  try {
    const line = JSON.parse(text);
    return typeof line?.time === "string" ? [line] : [];
  } catch {
    return [];
  }
}

/** @param {LogLine} line */
const fieldsOf = (line) => Object.entries(line.fields ?? {}).map(([name, value]) => ` ${name}=${value}`).join("");
