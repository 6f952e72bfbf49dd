// Views are trees of plain values, which patch turns into elements. A string only ever becomes a text node.

/** @typedef {string | number | boolean | undefined | Record<string, string> | ((event: Event) => void)} Attribute */
/** @typedef {{tag: string, attributes: Record<string, Attribute>, children: (Tree | string)[]}} Tree */
/** @typedef {Tree | string | number | false | null | undefined | Views} View */
/** @typedef {View[]} Views */

const svgTags = new Set(["svg", "path", "polyline"]);

/**
 * @param {string} selector a tag and its classes, as in "td.number"
 * @param {Record<string, Attribute>} attributes of which style is by property, and those that start with "on" are handlers
 * @param {View[]} children
 * @returns {Tree}
 */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  return { tag, attributes: { ...attributes, class: [...classes, attributes.class ?? ""].join(" ").trim() || undefined }, children: flatten(children) };
}

/** What is absent keeps its place, so that its siblings keep their elements. @param {View} view @returns {(Tree | string)[]} */
function flatten(view) {
  if (Array.isArray(view)) return view.flatMap(flatten);
  return [typeof view === "object" && view ? view : view === false || view == null ? "" : String(view)];
}

/** @type {WeakMap<Node, Tree>} */
const drawn = new WeakMap();

/** Changes only what differs, so that focus, selection and what was typed outlast a redraw. @param {Element} parent @param {View} view */
export function patch(parent, view) {
  const trees = flatten(view);
  trees.forEach((tree, at) => {
    const old = parent.childNodes[at];
    const node = typeof tree === "string" ? patchText(old, tree) : patchElement(old, tree);
    if (!old) parent.append(node);
    else if (node !== old) old.replaceWith(node);
  });
  while (parent.childNodes.length > trees.length) parent.lastChild?.remove();
}

/** @param {Node | undefined} old @param {string} text */
function patchText(old, text) {
  if (!(old instanceof Text)) return new Text(text);
  if (old.data !== text) old.data = text;
  return old;
}

/** An element is kept while its tag and id are the same. @param {Node | undefined} old @param {Tree} tree */
function patchElement(old, tree) {
  const before = old && drawn.get(old);
  const kept = before?.tag === tree.tag && before.attributes.id === tree.attributes.id;
  const element = /** @type {HTMLElement | SVGElement} */ (
    kept ? old : svgTags.has(tree.tag) ? document.createElementNS("http://www.w3.org/2000/svg", tree.tag) : document.createElement(tree.tag)
  );
  const earlier = kept ? before.attributes : {};
  for (const name of Object.keys({ ...earlier, ...tree.attributes })) {
    const value = tree.attributes[name];
    if (value === earlier[name]) continue;
    if (name.startsWith("on")) Reflect.set(element, name, value);
    else if (typeof value === "object") Object.assign(element.style, value);
    else if (value === undefined || value === false) element.removeAttribute(name);
    else element.setAttribute(name, String(value));
  }
  drawn.set(element, tree);
  patch(element, tree.children);
  return element;
}

/** Has the page drawn again from its state. */
export const redraw = () => dispatchEvent(new Event("redraw"));
