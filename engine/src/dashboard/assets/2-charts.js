// The four panels below the matrix. Each takes the rows of its query, and gives a caption and a body.

const DASHES = ["", "5 2", "1.5 2", "7 2 1.5 2", "3 3"];
const SERIES_COLOURS = 6;
const SHORT_DATE = new Intl.DateTimeFormat("en-US", { month: "short", day: "numeric", timeZone: "UTC" });
const shortDate = (day) => SHORT_DATE.format(new Date(day));

// The least round number that holds `most` and has a whole half.
function axisTop(most) {
  const unit = 10 ** Math.max(0, Math.floor(Math.log10(Math.max(most, 1))));
  return [1, 1.2, 1.6, 2, 3, 4, 6, 8, 10].map((step) => step * unit).find((top) => top >= most && top % 2 === 0);
}

// A plot over days. Its legend reads out one day: the last, or the one that the pointer or the arrow keys chose.
function timePlot({ label, days, most, inset = 0, draw, readout }) {
  const times = days.map(Date.parse);
  const last = days.length - 1;
  const legend = html("div", { class: "legend", "aria-hidden": true });
  const marker = svg("line", { class: "marker" });
  const plot = html("div", {
    class: "plot", tabindex: 0, role: "slider", "aria-label": label, "aria-valuemin": 0, "aria-valuemax": last,
  });
  let x = () => 0;
  let chosen = last;

  function choose(index, isMarked) {
    chosen = clamp(index, 0, last);
    fill(legend, readout(chosen));
    configure(marker, { x1: x(chosen), x2: x(chosen), visibility: isMarked ? "visible" : "hidden" });
    const spoken = [...legend.children].map((entry) => entry.textContent).join(", ");
    configure(plot, { "aria-valuenow": chosen, "aria-valuetext": spoken });
  }

  function redraw({ width, height }) {
    const top = axisTop(most);
    const [left, floor] = [8 + 7 * number(top).length, height - 18];
    const margin = (inset * (width - left)) / days.length;
    const span = width - left - 2 * margin;
    x = (index) => left + margin + span * (last ? (times[index] - times[0]) / (times[last] - times[0]) : 0.5);
    const y = (value) => floor - ((floor - 6) * value) / top;
    const ticks = last < 1 ? [[0, "middle"]] : [[0, "start"], [last, "end"]];
    fill(plot, svg("svg", { width, height, "aria-hidden": true },
      [0, top / 2, top].map((value) => [
        svg("line", { class: "rule", x1: left, x2: width, y1: y(value), y2: y(value) }),
        svg("text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, number(value)),
      ]),
      ticks.map(([index, anchor]) => svg("text", { x: x(index), y: height - 3, "text-anchor": anchor }, shortDate(days[index]))),
      draw(x, y, span / Math.max(last, 1)),
      configure(marker, { y1: 2, y2: floor })));
    choose(chosen, false);
  }

  configure(plot, {
    onpointermove(event) {
      const distances = days.map((_, index) => Math.abs(x(index) - event.clientX + plot.getBoundingClientRect().left));
      choose(distances.indexOf(Math.min(...distances)), true);
    },
    onpointerleave: () => choose(last, false),
    onblur: () => choose(last, false),
    onkeydown(event) {
      const next = { ArrowLeft: chosen - 1, ArrowDown: chosen - 1, ArrowRight: chosen + 1, ArrowUp: chosen + 1, Home: 0, End: last }[event.key];
      if (next === undefined) return;
      event.preventDefault();
      choose(next, true);
    },
  });
  new ResizeObserver(([{ contentRect }]) => contentRect.width && redraw(contentRect)).observe(plot);
  choose(last, false);
  return [plot, legend];
}

const swatch = (tone) => html("span", { class: `swatch ${tone}` });
const reading = (key, name, value) => html("span", {}, key, `${name} `, html("b", {}, value));

function gapsOverTime(rows, branches) {
  if (!rows.length) return { body: notice("Nothing to plot", "The report has no wanted fix.") };
  const isStored = rows[0].source === "stored";
  const days = [...new Set(rows.map((row) => row.day))];
  const series = branches
    .map((branch) => ({
      name: branch.shortName,
      counts: new Map(rows.filter((row) => row.branch === branch.branch).map((row) => [row.day, row.open_fixes])),
    }))
    .filter(({ counts }) => counts.size);
  const trace = (index, d) =>
    svg("path", { class: `trace series-${index % SERIES_COLOURS}`, "stroke-dasharray": DASHES[index % DASHES.length] || null, d });
  // Steps, since a count does not slide from one day to the next. A day with no report of a branch breaks its line.
  const steps = (counts, x, y) =>
    days.map((day, index) => {
      if (!counts.has(day)) return "";
      return counts.has(days[index - 1]) ? `H${x(index)}V${y(counts.get(day))}` : `M${x(index) - 2} ${y(counts.get(day))}h2`;
    }).join("");
  return {
    about: isStored
      ? "Open wanted fixes in each stored report."
      : "Derived from this report, so older gaps are left out.",
    body: timePlot({
      label: "Open wanted fixes, by day",
      days,
      most: Math.max(...rows.map((row) => row.open_fixes)),
      draw: (x, y) => series.map(({ counts }, index) => trace(index, steps(counts, x, y))).reverse(),
      readout: (at) => [
        html("span", {}, shortDate(days[at])),
        series.map(({ name, counts }, index) => reading(svg("svg", {}, trace(index, "M0 4h14")), name, counts.get(days[at]) ?? "–")),
      ],
    }),
  };
}

function throughput(rows) {
  if (!sum(rows, "on_trunk") && !sum(rows, "on_branches")) return { body: notice("No recent changes") };
  const column = (tone, x, width, top, bottom) =>
    svg("rect", { class: `column ${tone}`, x: x - width / 2, width, y: top, height: bottom - top });
  return {
    about: "Pull requests and direct pushes merged each week.",
    body: timePlot({
      label: "Changes merged, by week",
      days: rows.map((row) => row.week),
      most: Math.max(...rows.map((row) => row.on_trunk + row.on_branches)),
      inset: 0.5,
      draw: (x, y, step) => rows.map((row, index) => [
        column("shade-1", x(index), step * 0.74, y(row.on_trunk), y(0)),
        column("shade-3", x(index), step * 0.74, y(row.on_trunk + row.on_branches), y(row.on_trunk)),
      ]),
      readout: (at) => [
        html("span", {}, `Week of ${shortDate(rows[at].week)}`),
        reading(swatch("shade-1"), "Trunk", rows[at].on_trunk),
        reading(swatch("shade-3"), "Branches", rows[at].on_branches),
      ],
    }),
  };
}

function duration(days) {
  if (days < 1 / 24) return "< 1 h";
  if (days < 1) return `${Math.round(days * 24)} h`;
  return `${days.toFixed(days < 10 ? 1 : 0)} d`;
}

const WAITS = { in_a_day: "In a day", in_a_week: "a week", in_a_month: "30 days", later: "later" };

const ranking = (kind, headings, rows) =>
  html("table", { class: `ranking ${kind}` },
    html("thead", {}, html("tr", {}, headings.map(([name, type]) => html("th", { scope: "col", class: type }, name)))),
    html("tbody", {}, rows.map(([name, ...cells]) =>
      html("tr", {}, html("th", { scope: "row", class: "clip" }, name),
        cells.map((cell, index) => html("td", { class: headings[index + 1][1] }, cell))))));

function timeToBackport(rows) {
  if (!rows.length) return { body: notice("No recorded backport", "None was merged in the last year.") };
  const waits = Object.entries(WAITS);
  const spread = (row) => {
    const label = waits.map(([column, name]) => `${name}: ${row[column]}`).join(", ");
    return meter(waits.map(([column], index) => [`shade-${index}`, row[column]]), { role: "img", title: label });
  };
  return {
    about: "Recorded backports of the last year.",
    body: [
      ranking("waits", [["Branch"], ["Wait", "bar"], ["Median", "number"], ["Count", "number"]],
        rows.map((row) => [row.branch, spread(row), duration(row.median_days), number(row.backports)])),
      html("div", { class: "legend" }, waits.map(([, name], index) => html("span", {}, swatch(`shade-${index}`), name))),
    ],
  };
}

function hotFiles(rows) {
  if (!rows.length) return { body: notice("No source file changed", "The trunk has none to show for the last year.") };
  const path = (text) => {
    const cut = text.lastIndexOf("/") + 1;
    return html("span", { class: "path", title: text },
      html("span", { class: "clip faint" }, text.slice(0, cut)), html("span", { class: "clip" }, text.slice(cut)));
  };
  const bar = (row) =>
    meter([["shade-3", row.backported], ["shade-1", row.changes - row.backported]], {
      role: "img", title: `${row.backported} of ${row.changes} backported`, style: { width: `${(100 * row.changes) / rows[0].changes}%` },
    });
  return {
    about: "The most changed source files of the last year.",
    body: ranking("files", [["File"], [[swatch("shade-3"), " Ported"], "bar"], ["Changes", "number"]],
      rows.map((row) => [path(row.path), bar(row), number(row.changes)])),
  };
}

const CHARTS = [
  ["gaps_over_time", "Gaps over time", gapsOverTime],
  ["time_to_backport", "Time to backport", timeToBackport],
  ["throughput", "Throughput", throughput],
  ["hot_files", "Hot files", hotFiles],
];

const chartPanels = (panels, branches) =>
  CHARTS.map(([name, title, draw]) => {
    const { items, error } = panels[name];
    const { about, body } = items ? draw(items, branches) : { body: failure("This panel failed", error) };
    return html("section", { id: name, class: "card panel", "aria-label": title },
      html("h2", {}, title), about && html("p", { class: "about" }, about), body);
  });
