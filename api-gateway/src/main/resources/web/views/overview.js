// The first page: a pool's figures, its grid, and the front of its queue.

import { get, getAll } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import { amount, duration, gpusHeld, MINUTE, number } from "../core/format.js";
import { live } from "../core/live.js";
import { addressWith, filter, meter } from "../core/parts.js";
import { notice } from "../core/states.js";
import { Chart } from "../grid/chart.js";
import { Feed } from "../grid/feed.js";
import { Period } from "../grid/period.js";
import { sceneOf } from "../grid/scene.js";
import { toolbar } from "../grid/toolbar.js";
import { queuePanel, readFront } from "./queue.js";

export function showOverview({ root, query, signal }) {
  const pool = query.get("pool") ?? "default";
  const period = new Period(Number(query.get("minutes")));
  const feed = new Feed(pool);
  const spanLabel = h("output");
  const chart = new Chart(period, moved, signal);
  const figures = h("div", { id: "figures" });
  const empty = h("div", { class: "empty" });
  const queue = h("aside", { class: "card queue", "aria-label": "Queue" });
  const plan = h("section", { class: "card plan" }, toolbar({ period, chart, spanLabel, moved }), chart.element, empty);
  const content = h(
    "div",
    { class: "overview" },
    h("h1", { class: "unseen" }, `The pool ${pool}`),
    figures,
    plan,
    queue,
  );
  const { element, refresh } = live({ signal, content, load, show });
  root.className = "wide";
  root.append(element);

  function moved() {
    history.replaceState(null, "", addressWith({ minutes: period.span / MINUTE }));
    patch(spanLabel, duration(period.span));
    chart.repaint();
    refresh();
  }

  /** The grid comes from the allocator. It is still worth showing while admission, which answers the rest, is down. */
  async function load() {
    const [grid, services, pools] = await Promise.all([
      feed.read(period.range()),
      getAll("/services").catch(() => []),
      get("/pools").then(
        (page) => page.items.map(({ name }) => name),
        () => [pool],
      ),
    ]);
    return { grid, services, pools, front: await readFront(grid).catch((problem) => problem) };
  }

  function show({ grid, services, pools, front }) {
    const before = period.span;
    period.suit(grid.jobs);
    if (period.span !== before) {
      refresh();
    }
    const scene = sceneOf(grid, services);
    const choice =
      pools.length > 1 &&
      filter(
        "Pool",
        "pool",
        pool,
        pools.map((name) => [name, name]),
      );
    patch(spanLabel, duration(period.span));
    patch(figures, figuresOf(grid, scene), choice);
    patch(queue, queuePanel(grid, front));
    patch(empty, emptiness(grid, scene));
    chart.element.hidden = !scene.hosts.length;
    chart.show(scene);
  }
}

function figuresOf(grid, scene) {
  const running = scene.stays.filter((stay) => stay.phase === "running");
  const held = { on_demand: 0, spot: 0, service: 0 };
  for (const stay of running) {
    held[stay.kind] += gpusHeld(stay);
  }
  const allHeld = held.on_demand + held.spot + held.service;
  const gpus = grid.hosts.reduce((sum, host) => sum + host.gpus, 0);
  const replicas = grid.services.flatMap((service) => service.replicas);
  const jobs = [...grid.jobs, ...grid.cpuJobs].filter((job) => job.running);
  const ready = (list) => list.filter((one) => one.state === "ready").length;
  return [
    figure("GPUs held", "#/usage", allHeld, gpus, meter(held, gpus)),
    figure("Jobs running", "#/jobs?state=running", jobs.length),
    figure("Jobs queued", "#/jobs?state=queued", grid.queued),
    figure("Replicas ready", "#/services", ready(replicas), replicas.length),
    figure("Hosts ready", "#/hosts", ready(grid.hosts), grid.hosts.length),
  ];
}

function figure(label, href, value, whole, extra) {
  const text = h("span", { class: "value" }, amount(value), whole > 0 && h("small", null, ` of ${number(whole)}`));
  return h("a", { class: "card figure", href }, h("span", { class: "label" }, label), text, extra);
}

function emptiness(grid, scene) {
  if (!scene.hosts.length) {
    return notice(
      grid.hosts.length ? "This pool has no GPUs" : "No host has joined this pool",
      "Run ",
      h("code", null, "weft executor --join"),
      " on a GPU machine.",
    );
  }
  return (
    !scene.bars.length &&
    notice("Every GPU is free", h("a", { href: "#/submit" }, "Submit a job"), " and it shows here.")
  );
}
