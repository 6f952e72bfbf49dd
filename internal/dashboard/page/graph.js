/** @import { ChainLoad, Exchange, Job, Operator } from "./api.js" */
import { h, redraw } from "./dom.js";
import { compact, count, duration, hasEnded, percent, plural, rate } from "./format.js";
import { layOut } from "./layout.js";
import { subtaskTable } from "./subtasks.js";
import { bar, card, describeShares, empty, isHeldBack, legend, meter, table } from "./widgets.js";

/** A graph of more chains than this gets small boxes. */
const roomyChains = 8;
const [shownOperators, lineHeight, boxFrame] = [5, 20, 48];

/** @returns {import("./job.js").Tab} */
export function graphTab() {
  /** @type {number | undefined} */
  let selected;
  const choose = (/** @type {number} */ chain) => {
    selected = selected === chain ? undefined : chain;
    redraw();
  };
  return {
    view(job) {
      const { chains, operators } = job;
      if (!chains || !operators) return card("Graph", empty("The job has no plan yet."));
      const chain = selected === undefined ? undefined : chains[selected];
      return [
        h("section.card", {}, h("div.scroll", {}, graph(job, chains, operators, selected, choose)),
          legend(["busy", "busy"], ["pressured", "back-pressured"], ["idle", "keeping up"], ["done", "not running"], ["dashes", "stored before it is read"])),
        card(chain ? `Operators of chain ${selected}` : "Operators", operatorTable(job, operators.filter((operator) => !chain || operator.chain === selected))),
        chain && card(`Subtasks of chain ${selected}`, subtaskTable(job, selected ?? 0)),
      ];
    },
  };
}

/** @param {Job} job @param {ChainLoad[]} chains @param {Operator[]} operators @param {number | undefined} selected @param {(chain: number) => void} choose */
function graph(job, chains, operators, selected, choose) {
  const small = chains.length > roomyChains;
  const [width, gap, lines] = small ? [152, 76, 1] : chains.length > 3 ? [196, 88, shownOperators] : [228, 116, shownOperators];
  const exchanges = job.exchanges ?? [];
  const links = exchanges.map((exchange) => ({ from: operators[exchange.from].chain, to: operators[exchange.to].chain, backward: exchange.feedback }));
  const room = Math.min(document.body.clientWidth, 1440) - 84;
  const laid = layOut(chains.map((chain) => boxFrame + lineHeight * Math.min(lines, chain.operators.length)), links, width, gap, room);
  const blamed = new Set(job.diagnosis?.map((finding) => finding.operator));
  const px = (/** @type {number} */ n) => `${n}px`;
  return h("div.graph", { style: { width: px(laid.width), height: px(laid.height) } },
    h("svg", { width: laid.width, height: laid.height }, laid.routes.map((route, at) => h("path", { d: route.path, class: exchanges[at].blocking ? "stored" : "" }))),
    laid.routes.map((route, at) => exchangeLabel(exchanges[at], operators, chains[links[at].from].running > 0, small, { left: px(route.x), top: px(route.y) })),
    chains.map((chain, id) => {
      const box = laid.nodes[id];
      // A small box names the operator that matters most in it.
      const weight = (/** @type {number} */ operator) => operators[operator].own_ms + (blamed.has(operator) ? 1e15 : 0);
      const named = chain.operators.toSorted((a, b) => weight(b) - weight(a)).slice(0, lines).sort((a, b) => chain.operators.indexOf(a) - chain.operators.indexOf(b));
      const more = chain.operators.length - named.length;
      return h("button.chain", {
        class: `${moodOf(chain)} ${box.before.length > 0 ? "fed" : ""}`, title: `Chain ${id}: ${chain.name}`, "aria-pressed": String(id === selected), onclick: () => choose(id),
        style: { left: px(box.x), top: px(box.y), width: px(width), height: px(box.height) },
      },
        named.map((operator) => h("span.line", { class: blamed.has(operator) ? "blamed" : "" },
          h("span.clipped", {}, operators[operator].name), h("span.note", {}, small ? `×${chain.parallelism}` : percent(operators[operator].load)))),
        h("span.line.note", {}, h("span.clipped", {}, stateOf(job, chain)), !small && h("span", {}, more > 0 && `+${more}, `, `×${chain.parallelism}`)),
        bar(["busy", chain.busy], ["pressured", chain.back_pressured]));
    }));
}

/** @param {Exchange} exchange @param {Operator[]} operators @param {boolean} flowing @param {boolean} small @param {Record<string, string>} style */
function exchangeLabel(exchange, operators, flowing, small, style) {
  const amount = h("b", {}, flowing ? rate(exchange.rate) : compact(exchange.records));
  return h("div.exchange", { style, title: `${exchange.partitioning}: ${plural(exchange.records, "record")}`, class: exchange.hot_key ? "hot" : "" },
    exchange.feedback ? ["↻ ", amount, ` back to ${operators[exchange.to].name}`]
      : [amount, exchange.hot_key ? h("div", {}, "hot key") : !small && h("div", {}, exchange.partitioning)]);
}

/** @param {ChainLoad} chain */
const moodOf = (chain) => (chain.running === 0 ? "done" : chain.most_busy >= 0.75 ? "busy" : isHeldBack(chain) ? "pressured" : "idle");

/** @param {Job} job @param {ChainLoad} chain */
function stateOf(job, chain) {
  if (chain.running > 0) return moodOf(chain) === "busy" ? `busy ${chain.busy < 0.75 ? "up to " : ""}${percent(chain.most_busy)}` : describeShares(chain);
  return chain.finished === chain.parallelism ? (job.rounds && !hasEnded(job.status) ? "done for now" : "finished") : hasEnded(job.status) ? "ended" : chain.finished > 0 ? `${chain.finished} finished` : "waiting";
}

/** @param {Job} job @param {Operator[]} operators */
const operatorTable = (job, operators) => table(operators, [
  ["Operator", (operator) => [operator.name, h("span.note", {}, ` ${operator.site}`)], "wide"],
  ["Chain", (operator) => operator.chain, "number"],
  ["Records in", (operator) => !operator.source && count(operator.records_in), "number"],
  ["Records out", (operator) => count(operator.records_out), "number"],
  ["Rate", (operator) => !hasEnded(job.status) && rate(operator.source ? operator.rate_out : operator.rate_in), "number"],
  ["Own time", (operator) => duration(operator.own_ms), "number"],
  ["Share of its chain's time", (operator) => meter(percent(operator.load), ["busy", operator.load])],
]);
