// A graph in columns from left to right, which wrap as the lines of a text do.

/** @typedef {{rank: number, height: number, x: number, y: number, order: number, before: Box[], after: Box[]}} Box */
/** @typedef {{from: number, to: number, backward?: boolean}} Link */
/** @typedef {{path: string, x: number, y: number}} Route where x and y are the place for a label */

const [rowGap, bandGap, laneGap, margin, passHeight] = [24, 34, 7, 28, 26];

/**
 * @param {number[]} heights those of the nodes
 * @param {Link[]} links which make no cycle, but for the backward ones
 * @param {number} nodeWidth
 * @param {number} gap between two columns
 * @param {number} room the width to keep within
 */
export function layOut(heights, links, nodeWidth, gap, room) {
  const nodes = heights.map((height) => newBox(0, height));
  rank(nodes, links.filter((link) => !link.backward));
  // A link that skips columns has a box of its own in each, so that nothing lies in its way.
  const ways = links.map(({ from, to, backward }) => backward ? []
    : [nodes[from], ...Array.from({ length: nodes[to].rank - nodes[from].rank - 1 }, (_, step) => newBox(nodes[from].rank + step + 1, passHeight)), nodes[to]]);
  /** @type {Box[][]} */
  const columns = [];
  for (const box of new Set([...nodes, ...ways.flat()])) box.order = (columns[box.rank] ??= []).push(box);
  for (const way of ways) {
    way.slice(1).forEach((box, at) => {
      box.before.push(way[at]);
      way[at].after.push(box);
    });
  }
  untangle(columns);

  const fits = (/** @type {number} */ across) => 2 * margin + across * (nodeWidth + gap) - (across < columns.length ? 0 : gap);
  let perBand = columns.length;
  while (perBand > 1 && fits(perBand) > room) perBand--;
  const heightOf = (/** @type {Box[]} */ column) => column.reduce((total, box) => total + box.height + rowGap, -rowGap);
  /** @type {number[]} */
  const gutters = [];
  let top = margin;
  for (let first = 0; first < columns.length; first += perBand) {
    const band = columns.slice(first, first + perBand);
    const tallest = Math.max(...band.map(heightOf));
    band.forEach((column, across) => {
      let y = top + (tallest - heightOf(column)) / 2;
      for (const box of column) {
        Object.assign(box, { x: margin + across * (nodeWidth + gap), y });
        y += box.height + rowGap;
      }
    });
    gutters.push(top + tallest + bandGap / 2);
    top += tallest + bandGap + laneGap * band[band.length - 1].length;
  }

  const middle = (/** @type {Box} */ box) => box.y + box.height / 2;
  /** @param {Box} from @param {Box} to */
  function step(from, to) {
    const [right, y, arrives] = [from.x + nodeWidth, middle(from), middle(to)];
    if (to.rank % perBand !== 0) return `H${right} C${right + gap / 2},${y} ${to.x - gap / 2},${arrives} ${to.x},${arrives}`;
    // The higher that a wire starts, the further out it turns, so that none crosses another.
    const lane = columns[from.rank].indexOf(from);
    const depth = columns[from.rank].length - 1 - lane;
    return `H${right + gap - 2 - (lane % 3) * 5} V${gutters[to.rank / perBand - 1] + laneGap * depth} H${3 + (depth % 3) * 5} V${arrives} H${to.x}`;
  }
  /** @type {Route[]} */
  const routes = links.map(({ from, to, backward }, at) => {
    const [start, end, way] = [nodes[from], nodes[to], ways[at]];
    // A wire back would cross everything, so a label under its start stands for it.
    if (backward) return { path: "", x: start.x + nodeWidth / 2, y: start.y + start.height + 11 };
    const path = `M${start.x + nodeWidth},${middle(start)} ${way.slice(1).map((box, before) => step(way[before], box)).join(" ")}`;
    if (way.length > 2) return { path, x: way[1].x + nodeWidth / 2, y: middle(way[1]) };
    // A label stands at the end where fewer links meet.
    const y = end.rank % perBand === 0 || end.before.length > start.after.length ? middle(start) : start.after.length > end.before.length ? middle(end) : (middle(start) + middle(end)) / 2;
    return { path, x: start.x + nodeWidth + gap / 2 - 3, y };
  });
  return { nodes, routes, width: fits(perBand), height: gutters[gutters.length - 1] + laneGap };
}

/** @param {number} rank @param {number} height @returns {Box} */
const newBox = (rank, height) => ({ rank, height, x: 0, y: 0, order: 0, before: [], after: [] });

/** Puts each node after its producers, and each source just before its first consumer. @param {Box[]} nodes @param {Link[]} links */
function rank(nodes, links) {
  for (let moved = true; moved;) {
    moved = false;
    for (const { from, to } of links) {
      if (nodes[to].rank <= nodes[from].rank) [nodes[to].rank, moved] = [nodes[from].rank + 1, true];
    }
  }
  nodes.forEach((node, id) => {
    const consumers = node.rank === 0 ? links.filter((link) => link.from === id) : [];
    if (consumers.length > 0) node.rank = Math.min(...consumers.map((link) => nodes[link.to].rank)) - 1;
  });
}

/** Sorts each column by where its neighbours are, to and fro. @param {Box[][]} columns */
function untangle(columns) {
  for (const side of /** @type {const} */ (["before", "after", "before", "after", "before"])) {
    for (const column of side === "before" ? columns : columns.toReversed()) {
      for (const box of column.filter((box) => box[side].length > 0)) box.order = box[side].reduce((total, other) => total + other.order, 0) / box[side].length;
      column.sort((a, b) => a.order - b.order).forEach((box, at) => { box.order = at - (column.length - 1) / 2; });
    }
  }
}
