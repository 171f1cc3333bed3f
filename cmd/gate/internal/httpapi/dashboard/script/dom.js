"use strict";

const byId = (id) => document.getElementById(id);

// Characters that hide or reorder text are spelled out.
const visible = (text) => String(text).replaceAll("\r\n", "\n").replace(
  /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (character) => `\\u{${character.codePointAt(0).toString(16)}}`);

const present = (value) => value !== undefined && value !== null && value !== false;

// Users' text reaches the page only here, and only as text.
const nodesOf = (children) => children.flat(Infinity).filter(present)
  .map((child) => child instanceof Node ? child : document.createTextNode(visible(child)));

const svgTags = new Set(["svg", "rect", "line", "polygon", "polyline", "title"]);

// h("a.muted", {href}, ...children) makes an element. The attributes may be left out.
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = svgTags.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  const { class: more, ...attributes } = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries({ class: [...classes, more].filter(Boolean).join(" ") || null, ...attributes })) {
    if (present(value)) element.setAttribute(name, value);
  }
  element.append(...nodesOf(children));
  return element;
}

const identity = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;

// Makes the content of parent equal to children, and keeps the nodes that it can, so that focus and selections
// survive a refresh. A node with a data-key is never reused for another key.
function show(parent, ...children) {
  const spare = Map.groupBy(parent.childNodes, identity);
  const wanted = nodesOf(children).map((fresh) => {
    const old = spare.get(identity(fresh))?.shift();
    if (old) update(old, fresh);
    return old ?? fresh;
  });
  for (const unused of [...spare.values()].flat()) unused.remove();
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType === Node.TEXT_NODE) {
    old.data = fresh.data;
    return;
  }
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  show(old, ...fresh.childNodes);
}

const heading = (text) => h("h2", { tabindex: -1 }, text);
const empty = (text) => h("p.empty", text);
const badge = (kind, text = kind) => h("span.badge", { class: kind }, text);

function choice(name, label, options, chosen) {
  const select = h("select", { name }, options.map(([value, text]) => h("option", { value }, text)));
  if (!options.some(([value]) => value === chosen)) select.append(h("option", { value: chosen }, chosen));
  select.value = chosen;
  return h("label", h("span", label), select);
}
