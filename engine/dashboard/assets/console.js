// The SQL console, which only the served page has.

const SHOWN_ROWS = 500;
const SHOWN_CHARACTERS = 1000;
const NUMERIC_TYPE = /^(bigint|u?int\d+|float\d+|decimal.*\))$/;
const NON_FINITE = ["NaN", "Infinity", "-Infinity"];

const EXAMPLES = {
  "Gaps that apply cleanly": `SELECT branch, pr_number, title, cherry_pick
FROM backport_gaps(scope => 'fixes')
WHERE verdict = 'gap' AND applies = 'clean' AND dismissed IS NULL
ORDER BY branch, merged_at`,
  "Merged but not released": `SELECT c.branch, c.pr_number, c.title
FROM pr_history c JOIN branches b USING (branch)
WHERE NOT b.is_trunk AND b.is_upstream IS NOT TRUE AND c.first_release IS NULL
ORDER BY version_key(c.branch) DESC, c.ordinal LIMIT 100`,
  "Who merges most": `SELECT author, count(*) AS changes
FROM pr_history WHERE NOT is_backport AND NOT is_by_bot GROUP BY author
ORDER BY changes DESC LIMIT 20`,
  "Tables and their columns": `SELECT table_name, string_agg(column_name, ', ' ORDER BY ordinal_position) AS columns
FROM information_schema.columns WHERE table_schema = 'public'
GROUP BY table_name ORDER BY table_name`,
};

// In SQL, a flag of an op is a named argument.
const inConsoleTerms = (message) =>
  withoutBareFlags(message.replace("`prlake tables` lists", "the example “Tables and their columns” lists"),
    (flag, value) => `${flag.slice(2).replace(/-file$/, "").replaceAll("-", "_")} => ${value ? `'${value.replaceAll("'", "''")}'` : "…"}`);

// JSON has a duration as ISO 8601 seconds, such as PT90000.5S. A person reads 1 day 01:00:00.5.
function readableDuration(text) {
  const match = /^(-?)P(?:0D|T(\d+)(\.\d+)?S)$/.exec(text);
  if (!match) return text;
  const [, sign, seconds = 0, fraction = ""] = match;
  const days = Math.floor(seconds / 86400);
  const time = new Date((seconds % 86400) * 1000).toISOString().slice(11, 19) + fraction;
  const parts = [days > 0 && `${days} ${days === 1 && !sign ? "day" : "days"}`, (days === 0 || time !== "00:00:00") && time];
  return parts.filter(Boolean).map((part) => sign + part).join(" ");
}

// `columns` has their names and types in order, and each row is a list of values in that order.
function resultTable(columns, rows) {
  const shown = rows.slice(0, SHOWN_ROWS);
  const kinds = columns.map(({ type }) => (NUMERIC_TYPE.test(type) ? "number" : null));
  const cell = (value, index) => {
    if (value === null) return html("td", { class: classes(kinds[index], "faint") }, "null");
    const whole = columns[index].type === "duration" ? readableDuration(value) : plainText(value);
    const text = whole.length > SHOWN_CHARACTERS ? `${whole.slice(0, SHOWN_CHARACTERS)}…` : whole;
    return html("td", { class: kinds[index], title: text.length > 60 ? text : null }, text);
  };
  return html("div", { class: "result", tabindex: 0, role: "group", "aria-label": "Result" },
    html("table", {},
      html("thead", {}, html("tr", {}, columns.map(({ name }, index) => html("th", { scope: "col", class: kinds[index] }, name)))),
      html("tbody", {}, shown.map((row) => html("tr", {}, row.map(cell))))));
}

function downloadResult(columns, rows) {
  // NaN and the infinities come as text, and a text that starts with a minus would be guarded as a formula.
  const value = (given, index) => (NUMERIC_TYPE.test(columns[index].type) && NON_FINITE.includes(given) ? Number(given) : given);
  downloadLines("result.csv", [columns.map(({ name }) => name), ...rows.map((row) => row.map(value))]);
}

// Sets up the console. `clear` removes its result and discards any pending one, and `reset` removes the query too.
function startConsole(query) {
  const [editor, examples, status, result] = ["sql", "examples", "sql-status", "sql-result"].map(byId);
  let latest = 0;

  function clear() {
    fill(status);
    fill(result);
    return ++latest;
  }

  function reset() {
    clear();
    examples.value = "";
    editor.value = Object.values(EXAMPLES)[0];
  }

  async function run() {
    if (!editor.value.trim()) return;
    const [turn, start] = [clear(), performance.now()];
    fill(status, "Running…");
    const { error, ...envelope } = await query(editor.value).catch((error) => ({ error }));
    if (turn !== latest) return;
    if (error) {
      fill(status);
      fill(result, html("pre", { class: "error", role: "alert" }, inConsoleTerms(error.message)));
      return;
    }
    // An object would put keys such as "2024" first, and cannot have one name twice.
    const { columns } = envelope;
    const rows = envelope.items.map((item) => columns.map(({ name, key = name }) => item[key]));
    fill(status, `${counted(rows.length, "row")} in ${number(Math.round(performance.now() - start))} ms`,
      rows.length > SHOWN_ROWS && `; the first ${SHOWN_ROWS} are shown`);
    fill(result,
      (envelope.note || envelope.skipped.length > 0) && html("div", { class: "remarks" }, remarks(envelope, inConsoleTerms)),
      rows.length > 0 && [resultTable(columns, rows), button("Download CSV", () => downloadResult(columns, rows))]);
  }

  fill(examples, html("option", { value: "" }, "Examples"), Object.keys(EXAMPLES).map((name) => html("option", {}, name)));
  reset();
  configure(examples, { onchange: () => (editor.value = EXAMPLES[examples.value] ?? editor.value) });
  configure(editor, { onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run() });
  configure(byId("run"), { onclick: run });
  configure(byId("open-console"), { onclick: () => editor.focus() });
  return { clear, reset };
}
