// GPU-hours and their cost, over time and by who held them.

import { getAll, now } from "../core/api.js";
import { h } from "../core/dom.js";
import { clock, DAY, HOUR, MINUTE, number, words } from "../core/format.js";
import { liveContent } from "../core/live.js";
import { card, facts, filter, heading, meter, table } from "../core/parts.js";
import { notice } from "../core/states.js";

/** The ledger's days are those of UTC. */
const UTC_DATE = new Intl.DateTimeFormat([], { month: "short", day: "numeric", timeZone: "UTC" });

const BY_DAY = { period: "day", step: DAY, label: UTC_DATE.format };
const RANGES = new Map([
  ["day", { title: "24 hours", steps: 24, period: "hour", step: HOUR, label: clock }],
  ["week", { title: "7 days", steps: 7, ...BY_DAY }],
  ["month", { title: "30 days", steps: 30, ...BY_DAY }],
]);
const GROUPS = ["user", "queue", "pool"];
const CLASSES = ["on_demand", "spot", "service"];

export function showUsage({ root, query, signal }) {
  const last = RANGES.has(query.get("last")) ? query.get("last") : "day";
  const by = GROUPS.find((group) => group === query.get("by")) ?? "user";
  const range = RANGES.get(last);
  const report = liveContent({
    signal,
    every: MINUTE / 4,
    async load() {
      const first = (Math.floor(now() / range.step) - range.steps + 1) * range.step;
      const from = new Date(first).toISOString();
      const [overTime, byGroup] = await Promise.all([
        getAll("/usage", { from, period: range.period, groupBy: "class" }),
        getAll("/usage", { from, period: "all", groupBy: `${by},class` }),
      ]);
      return { first, overTime, byGroup };
    },
    render({ first, overTime, byGroup }) {
      if (!byGroup.length) {
        return notice("Nothing was used", `No job or replica ran in the last ${range.title}.`);
      }
      const { gpuHours, cpuHours, gibHours, cost } = total(byGroup);
      const totals = facts({
        "GPU-hours": number(gpuHours, 2),
        "CPU-hours": cpuHours > 0 && number(cpuHours, 2),
        "GiB-hours": gibHours > 0 && number(gibHours, 2),
        Cost: number(cost, 2),
      });
      return [
        h("section", { class: "card totals" }, totals, columns(overTime, first, range)),
        card(`By ${by}`, shares(byGroup, by)),
      ];
    },
  });
  const ranges = [...RANGES].map(([key, { title }]) => [key, title]);
  const groups = GROUPS.map((group) => [group, group]);
  root.append(heading("Usage", filter("Last", "last", last, ranges), filter("By", "by", by, groups)), report.element);
}

function total(rows) {
  const add = (some, field) => some.reduce((sum, row) => sum + row[field], 0);
  const hoursOf = (kind) =>
    add(
      rows.filter((row) => row.class === kind),
      "gpuHours",
    );
  const classes = Object.fromEntries(CLASSES.map((kind) => [kind, hoursOf(kind)]));
  return {
    gpuHours: add(rows, "gpuHours"),
    cpuHours: add(rows, "cpuHours"),
    gibHours: add(rows, "memoryGibHours"),
    cost: add(rows, "cost"),
    classes,
  };
}

function columns(rows, first, { steps, step, label }) {
  const periods = Array.from({ length: steps }, (_, index) => first + index * step).map((start) => ({
    start,
    ...total(rows.filter((row) => Date.parse(row.period) === start)),
  }));
  const most = Math.max(...periods.map((period) => period.gpuHours)) || 1;
  const column = ({ start, gpuHours, classes }) => {
    const title = `${label(start)}: ${number(gpuHours, 2)} GPU-hours`;
    const pieces = CLASSES.map((kind) =>
      h("i", { "data-kind": kind, style: `height: ${(100 * classes[kind]) / most}%` }),
    );
    return h("li", { title, "aria-label": title }, h("div", null, pieces), label(start));
  };
  return h("ol", { class: "columns" }, periods.map(column));
}

function shares(rows, by) {
  const groups = [...Map.groupBy(rows, (row) => row[by])]
    .map(([name, own]) => ({ name, ...total(own) }))
    .sort((a, b) => b.gpuHours - a.gpuHours);
  const swatch = (kind) => [h("i", { class: "swatch", "data-kind": kind }), words(kind)];
  return table(groups, [
    [by, (group) => group.name],
    ["Share", (group) => meter(group.classes, groups[0].gpuHours), "prose"],
    ...CLASSES.map((kind) => [swatch(kind), (group) => number(group.classes[kind], 2), "number"]),
    ["GPU-hours", (group) => number(group.gpuHours, 2), "number"],
    ["CPU-hours", (group) => number(group.cpuHours, 2), "number"],
    ["Cost", (group) => number(group.cost, 2), "number"],
  ]);
}
