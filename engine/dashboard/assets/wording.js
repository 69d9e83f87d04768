// Puts the names and messages of prlake into the page's sentences.

// For each column, what its names mean. It comes with the data, from `engine/answer/src/wording.rs`.
let wording = {};

function useWording(given) {
  wording = given ?? {};
}

const clause = (column, name) => (Object.hasOwn(wording[column] ?? {}, name) ? wording[column][name] : words(name));
const sentence = (column, name) => `${capitalised(clause(column, name))}.`;

// A quoted text, a span of code, or a flag.
const MESSAGE_PARTS = /"[^"]*"|'(?<!\w')[^']*'|`[^`]*`|(?<![\w-])--[a-z][a-z-]*/g;
const SERVER_LIMIT = /^(.*?) \((--max-[a-z-]+)\)(;.*)?$/s;

// Nobody can type a flag into the page. `spell` gives what they can type instead, from the flag, any value, and whether
// it continues a list of flags.
function withoutBareFlags(message, spell) {
  const [, excess, limit, advice] = SERVER_LIMIT.exec(message) ?? [];
  if (limit) return [excess, advice, ". Whoever runs the server sets this limit, with ", code(`prlake serve ${limit}`), "."];
  const parts = [];
  let end = 0;
  for (const { 0: part, index } of message.matchAll(MESSAGE_PARTS)) {
    if (/^["']/.test(part)) continue;
    const text = part.replaceAll("`", "");
    const [, flag, value] = /^(--\S+) ?(.*)$/.exec(text) ?? [];
    const before = message.slice(end, index);
    const isListed = end > 0 && /^(,| or| and) $/.test(before);
    parts.push(before, code(flag === "--allow-host" ? `prlake serve ${text}` : flag ? spell(flag, value, isListed) : text));
    end = index + part.length;
  }
  return [...parts, message.slice(end)];
}

// Words a message so that each flag in it is part of a whole command, which starts with `start`.
const inTermsOf = (start) => (message) =>
  withoutBareFlags(message, (flag, value, isListed) => [!isListed && start, flag, value && shellWord(value)].filter(Boolean).join(" "));

// The start of the command that gives an op's answer for a repository.
const commandFor = (op, repo) => `prlake ${op} --repo ${shellWord(repo)}`;

// The page chose the question, so the reader cannot take the server's advice to narrow it.
const errorText = ({ message }, start = "prlake report") =>
  inTermsOf(start)(capitalised(message.replace(/(\(--max-[a-z-]+\)); narrow it.*/s, "$1")));

const failure = (title, error, action) =>
  html("div", { class: "notice" }, html("b", {}, title), html("p", { class: "error" }, errorText(error)), action);

// The notes of an answer, and what it could not check. `reword` puts each in the reader's terms.
const remarks = ({ note, skipped = [] }, reword) => [
  note && html("p", {}, reword(note)),
  skipped.map(({ leg, cause }) =>
    html("p", { class: "warning" }, glyph("unknown"), reword(`Not checked: ${words(leg)} (${clause("cause", cause)}).`))),
];
