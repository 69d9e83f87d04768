// The four panels below the matrix. Each takes the rows of its query, and gives a caption and a body.

const PLOT_HEIGHT = 140;
const LEAST_LANE_HEIGHT = 21;
const AXIS_HEIGHT = 18;
const SHORT_DATE = new Intl.DateTimeFormat("en-US", { month: "short", day: "numeric", timeZone: "UTC" });
const FULL_DATE = new Intl.DateTimeFormat("en-US", { dateStyle: "medium", timeZone: "UTC" });
const shortDate = (day) => SHORT_DATE.format(new Date(day));

// The smallest round, even number that is at least `most`, so that the middle tick is a whole number.
function axisTop(most) {
  const unit = 10 ** Math.max(0, Math.floor(Math.log10(Math.max(most, 1))));
  return [1, 1.2, 1.6, 2, 3, 4, 6, 8, 10].map((step) => step * unit).find((top) => top >= most && top % 2 === 0);
}

// A plot over days, between margins of `left` and `right` pixels. `readout` gives the legend and the words for
// one day: the last, or the one that the pointer or the arrow keys chose.
function timePlot({ label, days, dayName, height = PLOT_HEIGHT, left, right, draw, readout }) {
  const times = days.map(Date.parse);
  const last = days.length - 1;
  const floor = height - AXIS_HEIGHT;
  // Without their years, the ends of a whole year would read the same.
  const axisDate = (at) => dayName?.(days[at]) ?? (times[last] - times[0] > 300 * DAY_MS ? FULL_DATE : SHORT_DATE).format(times[at]);
  const legend = html("div", { class: "legend", "aria-hidden": true });
  const marker = svg("line", { class: "marker", y1: 0, y2: floor });
  const plot = html("div", {
    class: "plot", tabindex: 0, role: "slider", "aria-label": label, "aria-valuemin": 0, "aria-valuemax": last,
    style: { height: `${height}px` },
  });
  let x = () => 0;
  let chosen = last;

  function choose(index, isMarked) {
    chosen = clamp(index, 0, last);
    const { shown, spoken } = readout(chosen);
    fill(legend, shown);
    configure(marker, { x1: x(chosen), x2: x(chosen), visibility: isMarked ? "visible" : "hidden" });
    configure(plot, { "aria-valuenow": chosen, "aria-valuetext": spoken });
  }

  function redraw({ width }) {
    const end = width - right;
    const step = (end - left) / days.length;
    x = (index) => left + step / 2 + (last && (step * last * (times[index] - times[0])) / (times[last] - times[0]));
    fill(plot, svg("svg", { width, height, "aria-hidden": true },
      last > 0 && svg("text", { x: left, y: height - 3 }, axisDate(0)),
      svg("text", { x: end, y: height - 3, "text-anchor": "end" }, axisDate(last)),
      draw({ x, step, left, end, width, floor }),
      marker));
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
const rule = (x1, x2, y) => svg("line", { class: "rule", x1, x2, y1: y, y2: y });

// A lane for each branch, on one scale: the counts are small, and as lines they would hide each other.
function gapsOverTime(rows, branches) {
  const days = [...new Set(rows.map((row) => row.day))];
  const lanes = branches
    .map(({ branch, shortName }) => ({
      name: shortName.length > 10 ? `…${shortName.slice(-9)}` : shortName,
      counts: new Map(rows.filter((row) => row.branch === branch).map((row) => [row.day, row.open_fixes])),
      figure: svg("text", { class: "strong", "text-anchor": "end" }),
    }))
    .filter(({ counts }) => counts.size);
  if (!lanes.length) return { body: notice("Nothing to plot", "The report has no wanted fix.") };
  const most = Math.max(...rows.map((row) => row.open_fixes));
  const laneHeight = Math.max(LEAST_LANE_HEIGHT, Math.floor((PLOT_HEIGHT - AXIS_HEIGHT) / lanes.length));

  function drawLane({ name, counts, figure }, index, { x, step, left, end, width }) {
    const base = laneHeight * (index + 1);
    const edge = (at) => (at < days.length ? x(at) - step / 2 : end);
    const y = (day) => base - ((laneHeight - 5) * counts.get(day)) / Math.max(most, 1);
    // A day on which the branch has no report is a hole, not a zero.
    const reported = days.map((day, at) => ({ day, at })).filter(({ day }) => counts.has(day));
    const area = reported.map(({ day, at }) => `M${edge(at)} ${base}V${y(day)}H${edge(at + 1)}V${base}z`);
    const line = reported.map(({ day, at }) => `${counts.has(days[at - 1]) ? "V" : `M${edge(at)} `}${y(day)}H${edge(at + 1)}`);
    return [
      rule(left, end, base),
      svg("path", { class: "area", d: area.join("") }),
      svg("path", { class: "trace", d: line.join("") }),
      svg("text", { x: 0, y: base - 1 }, name),
      configure(figure, { x: width, y: base - 1 }),
    ];
  }

  function readout(at) {
    const count = ({ counts }) => counts.get(days[at]);
    lanes.forEach((lane) => fill(lane.figure, count(lane) ?? "–"));
    return {
      shown: [html("span", {}, `Open wanted fixes on ${shortDate(days[at])}`), reading(null, "Peak", most)],
      spoken: `${days[at]}: ${lanes.map((lane) => `${count(lane) ?? "no report"} on ${lane.name}`).join(", ")}`,
    };
  }

  return {
    about: rows[0].source === "stored"
      ? "From the stored daily reports."
      : "Derived from this report: omits older gaps.",
    body: timePlot({
      label: "Open wanted fixes, by day",
      days,
      height: laneHeight * lanes.length + AXIS_HEIGHT,
      left: 8 + 7 * Math.max(...lanes.map(({ name }) => name.length)),
      right: 10 + 8 * String(most).length,
      draw: (frame) => lanes.map((lane, index) => drawLane(lane, index, frame)),
      readout,
    }),
  };
}

function throughput(rows) {
  const most = Math.max(0, ...rows.map((row) => row.on_trunk + row.on_branches));
  if (!most) return { body: notice("No recent changes") };
  const top = axisTop(most);

  function draw({ x, step, left, end, floor }) {
    const y = (value) => floor - ((floor - 6) * value) / top;
    const column = (tone, at, from, to) =>
      svg("rect", { class: `column ${tone}`, x: x(at) - step * 0.37, width: step * 0.74, y: y(to), height: y(from) - y(to) });
    return [
      [0, top / 2, top].map((value) => [
        rule(left, end, y(value)),
        svg("text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, number(value)),
      ]),
      rows.map((row, at) => [
        column("shade-1", at, 0, row.on_trunk),
        column("shade-2", at, row.on_trunk, row.on_trunk + row.on_branches),
      ]),
    ];
  }

  function readout(at) {
    const { week, on_trunk: trunk, on_branches: branches } = rows[at];
    return {
      shown: [html("span", {}, `Week of ${shortDate(week)}`), reading(swatch("shade-1"), "Trunk", trunk), reading(swatch("shade-2"), "Branches", branches)],
      spoken: `Week of ${week}: ${trunk} on the trunk, ${branches} on release branches`,
    };
  }

  const days = rows.map((row) => row.week);
  return {
    about: "By week. Only the branches count bots and backports.",
    body: timePlot({ label: "Changes merged, by week", days, left: 8 + 7 * number(top).length, right: 0, draw, readout }),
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

function timeToBackport(rows, branches) {
  if (!rows.length) return { body: notice("No recorded backport", "None was merged in the last year.") };
  const waits = Object.entries(WAITS);
  const nameOf = (row) => branches.find(({ branch }) => branch === row.branch)?.shortName ?? row.branch;
  const spread = (row) => {
    const label = waits.map(([column, name]) => `${name}: ${row[column]}`).join(", ");
    return meter(waits.map(([column], index) => [`shade-${index}`, row[column]]), { role: "img", title: label });
  };
  return {
    about: "Recorded backports of the last year.",
    body: [
      ranking("waits", [["Branch"], ["Wait", "bar"], ["Median", "number"], ["Count", "number"]],
        rows.map((row) => [nameOf(row), spread(row), duration(row.median_days), number(row.backports)])),
      html("div", { class: "legend" }, waits.map(([, name], index) => html("span", {}, swatch(`shade-${index}`), name))),
    ],
  };
}

function hotFiles(rows) {
  if (!rows.length) return { body: notice("No source file changed", "The trunk has none to show for the last year.") };
  const bar = (row) =>
    meter([["shade-2", row.backported], ["shade-1", row.changes - row.backported]], {
      role: "img", title: `${row.backported} of ${row.changes} backported`, style: { width: `${(100 * row.changes) / rows[0].changes}%` },
    });
  return {
    about: "The most changed source files of the last year.",
    body: ranking("files", [["File"], ["Backported", "bar"], ["Changes", "number"]],
      rows.map((row) => [filePath(row.path), bar(row), number(row.changes)])),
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
    const { about, body } = items ? draw(items, branches) : { body: failure("This panel failed", { message: error }) };
    return html("section", { id: name, class: "card panel", "aria-label": title },
      html("h2", {}, title), about && html("p", { class: "about" }, about), body);
  });
