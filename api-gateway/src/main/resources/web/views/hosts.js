// The hosts, with each GPU's owner and readings.

import { get, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { ago, amount, moment, number } from "../core/format.js";
import { liveContent } from "../core/live.js";
import { confirmed, filter, heading, jobAddress, pager, serviceAddress, state, table } from "../core/parts.js";
import { notice } from "../core/states.js";

const PAGE = 100;
const MIB_PER_GIB = 1024;
const BYTES_PER_GIB = 2 ** 30;

/** A replica's id begins with its service's name and a dot. A job's has no dot. */
const REPLICA_ID = /^(.+)\.[^.]+$/;

export function showHosts({ root, query, signal }) {
  const pool = query.get("pool") ?? "";
  const columns = [
    ["Host", (host) => h("strong", null, host.name)],
    ["State", (host) => state(host.state)],
    ["GPUs, and how busy in %", (host) => h("span", { class: "gpus" }, host.gpus.map(cell))],
    ["Model", (host) => host.gpus[0]?.model],
    ["Pool", (host) => host.pool],
    ["Cores held", ({ capacity }) => capacity && `${amount(capacity.heldCpus)} of ${capacity.cpus}`, "number"],
    ["Memory held", memoryHeld, "number"],
    ["CPU jobs", (host) => host.cpuJobs.length, "number"],
    ["GPU memory", (host) => reading(host, "memoryUsedMib", (all) => sum(all) / MIB_PER_GIB, " GiB"), "number"],
    ["Power", (host) => reading(host, "powerWatts", sum, " W"), "number"],
    ["Hottest", (host) => reading(host, "temperatureCelsius", (all) => Math.max(...all), " °C"), "number"],
    ["Seen", (host) => ago(host.lastSeen)],
    ["Note", note, "prose"],
    ["Action", (host) => action(host, () => list.refresh())],
  ];
  const nothing = () => notice("No hosts", "Run ", h("code", null, "weft executor --join"), " on a GPU machine.");
  const list = liveContent({
    signal,
    load: () => get("/hosts", { pool, limit: PAGE, cursor: query.get("cursor") }),
    render: ({ items, next }) => [items.length ? table(items, columns) : nothing(), pager(query, next)],
  });
  root.append(heading("Hosts", filter("Pool", "pool", pool)), list.element);
}

function cell(gpu) {
  const service = REPLICA_ID.exec(gpu.job ?? "")?.[1];
  const parts = gpu.fractions.map(({ job, gpuFraction }) => `${job} (${gpuFraction})`).join(", ");
  const title = `GPU ${gpu.index}: ${gpu.fault ?? (parts || gpu.job) ?? "free"}`;
  if (!gpu.job) {
    return h("span", { title, "data-kind": !gpu.healthy && "bad" }, gpu.healthy ? "" : "!");
  }
  const kind = service ? "service" : "job";
  const href = service ? serviceAddress(service) : jobAddress(gpu.job);
  return h("a", { href, title, "data-kind": gpu.healthy ? kind : "bad" }, number(gpu.utilizationPercent));
}

function memoryHeld({ capacity }) {
  const gib = (bytes) => number(bytes / BYTES_PER_GIB);
  return capacity && `${gib(capacity.heldMemoryBytes)} of ${gib(capacity.memoryBytes)} GiB`;
}

function reading(host, field, combine, unit) {
  const values = host.gpus.map((gpu) => gpu[field]).filter(Number.isFinite);
  return number(values.length ? combine(values) : null, 0, unit);
}

function sum(values) {
  return values.reduce((total, value) => total + value, 0);
}

function note(host) {
  const faults = host.gpus.filter((gpu) => gpu.fault).map((gpu) => `GPU ${gpu.index}: ${gpu.fault}`);
  const drain = host.drainAt && `out of use from ${moment(host.drainAt)}`;
  return [host.reason, drain, ...faults, host.pretend && "pretend GPUs"].filter(Boolean).join("; ");
}

function action(host, refresh) {
  const [verb, detail] =
    host.drainAt || host.state === "faulty"
      ? ["Resume", "It takes work again."]
      : ["Drain", "It takes nothing new. On-demand jobs run on, and spot jobs are stopped and queued again."];
  const act = () => post(`/hosts/${encodeURIComponent(host.name)}/${verb.toLowerCase()}`).then(refresh);
  const onclick = () => confirmed({ question: `${verb} ${host.name}?`, detail, verb, act });
  return h("button", { type: "button", class: "quiet", "aria-label": `${verb} ${host.name}`, onclick }, verb);
}
