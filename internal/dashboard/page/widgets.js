/** @import { View } from "./dom.js" */
import { reasonOf } from "./client.js";
import { h, redraw } from "./dom.js";
import { percent, stateName } from "./format.js";

/**
 * @template Row
 * @param {Row[]} rows
 * @param {[heading: string, cell: (row: Row, at: number) => View, kind?: string][]} columns
 * @param {string} whenEmpty
 */
export function table(rows, columns, whenEmpty = "") {
  if (rows.length === 0) return empty(whenEmpty);
  return h("div.scroll", {}, h("table", {},
    h("thead", {}, h("tr", {}, columns.map(([heading, , kind]) => h("th", { class: kind }, heading)))),
    h("tbody", {}, rows.map((row, at) => h("tr", {}, columns.map(([, cell, kind]) => h("td", { class: kind }, cell(row, at))))))));
}

/** @param {string} text */
export const empty = (text) => h("p.empty", {}, text);

/** @param {string} title @param {View[]} content */
export const card = (title, ...content) => h("section.card", {}, h("h2", {}, title), content);

/** @param {string} label @param {View} value @param {View} [note] */
export const tile = (label, value, note) => h("div.tile", { "data-tile": label }, h("div.label", {}, label), h("div.value", {}, value), h("div.note", {}, note));

/** @param {string} status @param {string} text */
export const badge = (status, text = stateName(status)) => h("span.badge", { class: status.toLowerCase() }, text);

/** @param {[kind: string, share: number][]} parts */
export const bar = (...parts) => h("span.bar", {}, parts.map(([kind, share]) => h("span", { class: kind, style: { width: `${100 * Math.min(1, share || 0)}%` } })));

/** @param {View} label @param {[kind: string, share: number][]} parts */
export const meter = (label, ...parts) => h("span.meter", {}, bar(...parts), h("span", {}, label));

/** @param {import("./api.js").Shares} shares */
export const timeSpent = (shares) => meter(describeShares(shares), ["busy", shares.busy], ["pressured", shares.back_pressured]);

/** @param {import("./api.js").Shares} shares */
export const isHeldBack = (shares) => shares.back_pressured >= Math.max(0.1, shares.busy / 2);

/** @param {import("./api.js").Shares} shares */
export const describeShares = (shares) => (isHeldBack(shares) ? `back-pressured ${percent(shares.back_pressured)}` : `busy ${percent(shares.busy)}`);

/** @param {[kind: string, meaning: string][]} entries */
export const legend = (...entries) => h("p.legend", {}, entries.map(([kind, meaning]) => h("span", {}, h("i", { class: kind }), meaning)));

/** @param {string} label @param {View} input @param {string} [hint] */
export const field = (label, input, hint) => h("label.field", {}, h("span.label", {}, label), input, hint && h("span.note", {}, hint));

/** @param {string} name @param {string[]} options @param {(chosen: string) => void} [choose] */
export const select = (name, options, choose) =>
  h("select", { name, onchange: (event) => { choose?.(/** @type {HTMLSelectElement} */ (event.target).value); redraw(); } },
    options.map((value) => h("option", { value }, value || "all")));

/** A request that the user has made, and what came of it. */
export class Action {
  pending = false;
  outcome = "";
  failed = false;

  /** @param {() => Promise<string | void>} perform returns what to tell the user */
  async run(perform) {
    Object.assign(this, { pending: true, outcome: "", failed: false });
    redraw();
    try {
      this.outcome = (await perform()) ?? "";
    } catch (error) {
      Object.assign(this, { outcome: reasonOf(error), failed: true });
    }
    this.pending = false;
    redraw();
  }

  /**
   * @param {string} id
   * @param {(value: (name: string) => string, data: FormData) => Promise<string | void>} perform
   * @param {View} fields
   * @param {string} verb
   * @param {View} [beside] what stands beside the button
   */
  form(id, perform, fields, verb, beside) {
    const onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      const data = new FormData(/** @type {HTMLFormElement} */ (event.target));
      this.run(() => perform((name) => String(data.get(name) ?? "").trim(), data));
    };
    return h("form", { id, onsubmit }, fields, h("div.buttons", {}, h("button.primary", { type: "submit", disabled: this.pending }, this.pending ? "Working…" : verb), beside));
  }

  notice() {
    return this.outcome && h("p.notice", { class: this.failed ? "bad" : "good", role: "status" }, this.outcome);
  }
}
