// The SQL console, which only the served page has.

const SHOWN_ROWS = 500;
const SHOWN_CHARACTERS = 1000;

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
FROM pr_history GROUP BY author
ORDER BY changes DESC LIMIT 20`,
  "Tables and their columns": `SELECT table_name, string_agg(column_name, ', ' ORDER BY ordinal_position) AS columns
FROM information_schema.columns WHERE table_schema = 'public'
GROUP BY table_name ORDER BY table_name`,
};

// In SQL, a flag of an op is a named argument.
const inConsoleTerms = (message) =>
  withoutBareFlags(message.replace("`prlake tables` lists", "the example “Tables and their columns” lists"),
    (flag, value) => `${flag.slice(2).replace(/-file$/, "").replaceAll("-", "_")} => ${value ? `'${value.replaceAll("'", "''")}'` : "…"}`);

function resultTable(rows) {
  const columns = Object.keys(rows[0]);
  const shown = rows.slice(0, SHOWN_ROWS);
  const kinds = columns.map((column) => (shown.some((row) => typeof row[column] === "number") ? "number" : null));
  const cell = (value, kind) => {
    if (value === null) return html("td", { class: classes(kind, "faint") }, "null");
    const whole = plainText(value);
    const text = whole.length > SHOWN_CHARACTERS ? `${whole.slice(0, SHOWN_CHARACTERS)}…` : whole;
    return html("td", { class: kind, title: text.length > 60 ? text : null }, text);
  };
  return html("div", { class: "result", tabindex: 0, role: "group", "aria-label": "Result" },
    html("table", {},
      html("thead", {}, html("tr", {}, columns.map((column, index) => html("th", { scope: "col", class: kinds[index] }, column)))),
      html("tbody", {}, shown.map((row) => html("tr", {}, columns.map((column, index) => cell(row[column], kinds[index])))))));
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
    const rows = envelope.items;
    fill(status, `${counted(rows.length, "row")} in ${number(Math.round(performance.now() - start))} ms`,
      rows.length > SHOWN_ROWS && `; the first ${SHOWN_ROWS} are shown`);
    fill(result,
      (envelope.note || envelope.skipped.length > 0) && html("div", { class: "remarks" }, remarks(envelope, inConsoleTerms)),
      rows.length > 0 && [resultTable(rows), button("Download CSV", () => downloadCsv("result.csv", rows))]);
  }

  fill(examples, html("option", { value: "" }, "Examples"), Object.keys(EXAMPLES).map((name) => html("option", {}, name)));
  reset();
  configure(examples, { onchange: () => (editor.value = EXAMPLES[examples.value] ?? editor.value) });
  configure(editor, { onkeydown: (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run() });
  configure(byId("run"), { onclick: run });
  configure(byId("open-console"), { onclick: () => editor.focus() });
  return { clear, reset };
}
