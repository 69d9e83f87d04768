// What the other scripts share: building elements and writing values.
"use strict";

const byId = (id) => document.getElementById(id);

// Controls and direction marks could hide or reorder the text around them.
// eslint-disable-next-line no-control-regex
const INVISIBLE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;
const printable = (value) =>
  String(value).replace(INVISIBLE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);

const isPresent = (value) => value !== null && value !== undefined && value !== false && value !== "";

// All text reaches the page through `fill` and `configure`, and so is never parsed.
function fill(node, ...children) {
  const present = children.flat(Infinity).filter(isPresent);
  node.replaceChildren(...present.map((child) => (child instanceof Node ? child : printable(child))));
  return node;
}

function configure(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    // The content security policy forbids the style attribute, but not its properties.
    else if (name === "style") Object.entries(value).forEach((pair) => node.style.setProperty(...pair));
    else if (value !== null && value !== undefined) node.setAttribute(name, printable(value));
  }
  return node;
}

const html = (tag, attributes = {}, ...children) => fill(configure(document.createElement(tag), attributes), children);

const SVG_NAMESPACE = document.querySelector("svg").namespaceURI;
const svg = (tag, attributes = {}, ...children) =>
  fill(configure(document.createElementNS(SVG_NAMESPACE, tag), attributes), children);

const classes = (...names) => names.filter(Boolean).join(" ");
const button = (label, onclick, attributes = {}) => html("button", { type: "button", onclick, ...attributes }, label);
const code = (text) => html("code", {}, text);
const list = (items, draw) => items?.length > 0 && html("ol", {}, items.map((item) => html("li", {}, draw(item))));
const withCode = (sentence) => sentence.split("`").map((part, index) => (index % 2 ? code(part) : part));

// Where there is too little room, the folder is truncated before the file's name.
function filePath(path) {
  const cut = path.lastIndexOf("/") + 1;
  return html("span", { class: "path", title: path },
    html("span", { class: "clip faint" }, path.slice(0, cut)), html("span", { class: "clip name" }, path.slice(cut)));
}

const notice = (title, detail, action) =>
  html("div", { class: "notice" }, html("b", {}, title), detail && html("p", {}, withCode(detail)), action);

// A button that copies `text`. Where it cannot, it selects `source`, which shows the same.
function copyButton(name, text, source) {
  const label = html("span", { "aria-live": "polite" }, name);
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      fill(label, "Copied");
    } catch {
      // Plain HTTP has no clipboard, except on localhost.
      source.closest("details")?.setAttribute("open", "");
      getSelection().selectAllChildren(source);
      fill(label, document.execCommand("copy") ? "Copied" : "Selected");
    }
  }
  return button(label, copy, { onblur: () => fill(label, name) });
}

function command(text) {
  const source = code(text);
  return html("div", { class: "command" }, source, copyButton("Copy", text, source));
}

const shellWord = (text) => (/^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

// A bar of parts, each a class and a size.
const meter = (parts, attributes = {}) =>
  html("span", { class: "meter", ...attributes },
    parts.filter(([, size]) => size > 0).map(([name, size]) => html("span", { class: name, style: { "flex-grow": size } })));

const RING = "M7 1.7a5.3 5.3 0 1 0 0 10.6a5.3 5.3 0 1 0 0-10.6";

// Each verdict has its own shape, so that colour is never the only cue.
const GLYPHS = {
  gap: [["solid", "M2 2h10v10H2z"], ["cut", "M4.8 4.8l4.4 4.4M9.2 4.8l-4.4 4.4"]],
  unmarked_gap: [["", "M3.8 3.8l6.4 6.4M10.2 3.8l-6.4 6.4"]],
  unknown: [["solid", "M7 1.6l5.9 10.6H1.1z"], ["cut", "M7 5.4v2.8M7 10.6v.01"]],
  pending: [["", RING], ["", "M7 4.2V7l2 1.3"]],
  trunk_reverted: [["", "M5 2L2 5l3 3M2 5h6.5a3.5 3.5 0 0 1 0 7H6"]],
  dismissed: [["", RING], ["", "M3.3 10.7l7.4-7.4"]],
  covered: [["", "M2.4 7.6l3 3l6.2-7"]],
  not_affected: [["", "M7 4a3 3 0 1 0 0 6a3 3 0 1 0 0-6"]],
  origin: [["", "M1.5 7h3M9.5 7h3"], ["solid", "M7 5.2a1.8 1.8 0 1 0 0 3.6a1.8 1.8 0 1 0 0-3.6"]],
  unjudged: [["", "M4.5 7h5"]],
};

const glyph = (state, shape = state) =>
  svg("svg", { class: `glyph is-${state}`, viewBox: "0 0 14 14", "aria-hidden": true },
    GLYPHS[shape].map(([paint, d]) => svg("path", { class: paint, d })));

const DAY_MS = 86_400_000;
const NUMBERS = new Intl.NumberFormat("en-US");
const number = (value) => NUMBERS.format(value);
const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const dayOf = (time) => time?.slice(0, 10);
const shortSha = (sha) => sha?.slice(0, 12);
const words = (name) => name.replaceAll("_", " ");
const sum = (rows, column) => rows.reduce((total, row) => total + (row[column] ?? 0), 0);
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

const plainText = (value) => (typeof value === "object" && value !== null ? JSON.stringify(value) : String(value ?? ""));

function csvField(value) {
  const text = printable(plainText(value));
  // A spreadsheet would run such a text as a formula, quoted or not.
  const guard = typeof value === "string" && /^\s*[=+\-@]|^[\t\n]/.test(text) ? "'" : "";
  return `"${guard}${text.replaceAll('"', '""')}"`;
}

function downloadCsv(name, rows) {
  const columns = Object.keys(rows[0]);
  downloadLines(name, [columns, ...rows.map((row) => columns.map((column) => row[column]))]);
}

function downloadLines(name, lines) {
  const text = lines.map((line) => `${line.map(csvField).join(",")}\r\n`).join("");
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  html("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

// A value in a browser's storage. Where that is blocked, it lasts as long as the page.
function remembered(storage, key) {
  let value = null;
  const attempt = (action) => {
    try {
      return action(window[storage]);
    } catch {
      return null;
    }
  };
  return {
    get: () => value ?? attempt((store) => store.getItem(key)),
    set(next) {
      value = next;
      attempt((store) => (next === null ? store.removeItem(key) : store.setItem(key, next)));
    },
  };
}
