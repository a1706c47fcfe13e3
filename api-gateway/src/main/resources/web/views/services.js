// The list of services, and one service with its replicas and log.

import { get } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import { isoDuration, moment, number } from "../core/format.js";
import { live, liveContent } from "../core/live.js";
import { card, facts, heading, link, meter, pager, serviceAddress, state, table } from "../core/parts.js";
import { notice } from "../core/states.js";
import { launch } from "./job.js";
import { Log } from "./log.js";

const COLUMNS = [
  ["Service", (service) => link(serviceAddress(service.name), service.name)],
  ["Replicas", (service) => [meter({ service: service.readyReplicas }, service.maxReplicas), readiness(service)]],
  ["Range", range],
  ["GPUs each", (service) => service.gpuFraction ?? service.gpusPerReplica, "number"],
  ["Load", load],
  ["Rollout", ({ rollout }) => rollout && state(rollout.state)],
  ["User", (service) => service.user],
  ["Reason", reason, "prose"],
];

const REPLICA_COLUMNS = [
  ["Replica", (replica) => replica.id],
  ["State", (replica) => state(replica.state)],
  ["Host", (replica) => replica.host],
  ["GPUs", (replica) => replica.gpus.length, "number"],
  ["Revision", (replica) => replica.revision, "number"],
  ["Started", (replica) => moment(replica.startedAt)],
  ["Endpoint", (replica) => replica.endpoint],
  ["Reason", (replica) => replica.reason?.message, "prose"],
];

export function showServices({ root, query, signal }) {
  const nothing = () =>
    notice("No services yet", "Start real-time inference with ", h("code", null, "weft service put"), ".");
  const list = liveContent({
    signal,
    load: () => get("/services", { cursor: query.get("cursor") }),
    render: ({ items, next }) => [items.length ? table(items, COLUMNS) : nothing(), pager(query, next)],
  });
  root.append(heading("Services"), list.element);
}

export function showService({ root, name, signal }) {
  const log = new Log(`/services/${name}/logs`, "replica", signal);
  const details = h("div", { class: "stack" });
  const { element } = live({
    signal,
    content: h("div", { class: "stack" }, details, log.element),
    load: () => get(`/services/${name}`),
    show(service) {
      patch(details, render(service));
      log.offer(service.replicas.map((replica) => replica.id));
    },
  });
  root.append(element);
}

function render(service) {
  const { replicas } = service;
  const summary = facts({
    Replicas: readiness(service),
    Range: range(service),
    "GPUs each": service.gpuFraction ?? service.gpusPerReplica,
    Load: load(service),
    "Time to start": service.startTime && isoDuration(service.startTime),
    Rollout: service.rollout && state(service.rollout.state),
    Revision: `${service.revision}, of ${moment(service.updatedAt)}`,
    User: service.user,
    Queue: service.queue,
  });
  return [
    heading(service.name),
    reason(service) && h("p", { class: "warning" }, reason(service)),
    h("section", { class: "card" }, summary, launch(service)),
    card(
      "Replicas",
      replicas.length ? table(replicas, REPLICA_COLUMNS) : notice("No replicas", "None runs at present."),
    ),
  ];
}

function readiness(service) {
  return `${service.readyReplicas} ready, ${number(service.wantedReplicas)} wanted`;
}

function range(service) {
  return `${service.minReplicas} to ${service.maxReplicas}`;
}

function load(service) {
  return number(service.currentLoad, 1, service.concurrencyPerReplica ? " open requests" : " requests/s");
}

function reason(service) {
  return (service.reason ?? service.rollout?.reason)?.message;
}
