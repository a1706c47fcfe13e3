// One job: its spec, attempts, telemetry and log.

import { get, post } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import { ago, ahead, count, estimateUnit, gpuRequest, isoDuration, moment, number, words } from "../core/format.js";
import { live } from "../core/live.js";
import { card, confirmed, facts, heading, jobAddress, link, meter, state, table } from "../core/parts.js";
import { ran } from "./jobs.js";
import { Log } from "./log.js";

const ENDED = new Set(["succeeded", "failed", "cancelled"]);
const HOSTS_NAMED = 3;

const ATTEMPT_COLUMNS = [
  ["Attempt", (attempt) => attempt.number, "number"],
  ["Outcome", (attempt) => state(attempt.outcome ?? (attempt.startedAt ? "running" : "starting"))],
  ["Hosts", ({ hosts }) => (hosts.length > HOSTS_NAMED ? count(hosts.length, "host") : hosts.join(", "))],
  ["GPUs", (attempt) => attempt.gpus.length, "number"],
  ["Started", (attempt) => moment(attempt.startedAt)],
  ["Ran", ran],
  ["Exit code", (attempt) => attempt.exitCode, "number"],
  ["Saves", ({ saves }) => saves && `${saves.count}, the last ${ago(saves.lastAt)}`],
  ["Detail", (attempt) => attempt.detail, "prose"],
];

const TELEMETRY_COLUMNS = [
  ["Host", (host) => host.host],
  ["Utilization", ({ utilizationPercent: busy }) => [meter({ on_demand: busy ?? 0 }, 100), number(busy, 0, "%")]],
  ["Mean", (host) => number(host.meanUtilizationPercent, 0, "%"), "number"],
  ["Peak memory", (host) => number(host.peakMemoryMib, 0, " MiB"), "number"],
  ["Mean power", (host) => number(host.meanPowerWatts, 0, " W"), "number"],
  ["Throttled", (host) => number(host.throttledPercent, 0, "%"), "number"],
  ["Idle GPUs", (host) => host.idleGpus.length, "number"],
  ["Shared with", (host) => host.sharedWith.map((id) => [link(jobAddress(id), id), " "]), "prose"],
];

export function showJob({ root, name: id, signal }) {
  const log = new Log(`/jobs/${id}/logs`, "attempt", signal);
  const details = h("div", { class: "stack" });
  const { element, refresh } = live({
    signal,
    content: h("div", { class: "stack" }, details, log.element),
    load: () => get(`/jobs/${id}`),
    show(job) {
      document.title = `${job.name} · Weft`;
      patch(details, render(job, refresh));
      log.offer(job.attempts.map((attempt) => attempt.number));
    },
  });
  root.append(element);
}

function render(job, refresh) {
  const cancel = () =>
    confirmed({
      question: `Cancel ${job.name}?`,
      detail: "It is stopped, and not started again.",
      verb: "Cancel the job",
      act: () => post(`/jobs/${job.id}/cancel`).then(refresh),
    });
  const last = job.attempts.at(-1);
  return [
    heading(
      job.name,
      state(job.state),
      !ENDED.has(job.state) && h("button", { type: "button", id: "cancel", onclick: cancel }, "Cancel job"),
    ),
    job.reason && h("p", { class: "warning" }, h("b", null, `${words(job.reason.code)}: `), job.reason.message),
    h("section", { class: "card" }, summary(job), launch(job)),
    last && card("Attempts", table(job.attempts, ATTEMPT_COLUMNS)),
    last?.telemetry.length > 0 && card(`Telemetry of attempt ${last.number}`, table(last.telemetry, TELEMETRY_COLUMNS)),
  ];
}

function summary(job) {
  const { p50GpuHours, p90GpuHours, basis } = job.estimate;
  const expected = (time) => time && `${moment(time)}, ${ahead(time)}`;
  return facts({
    Id: h("code", { id: "job-id" }, job.id),
    User: job.user,
    Queue: job.queue,
    GPUs: gpuRequest(job),
    Cores: job.cpus ?? (job.gpus === 0 && 1),
    "Memory limit": job.memory,
    Priority: job.priority,
    Class: words(job.class),
    Type: words(job.type),
    Submitted: moment(job.submittedAt),
    "Should start": expected(job.expectedStart),
    "90% likely to start by": expected(job.latestStart),
    "Should end": expected(job.expectedEnd),
    "Time limit": job.timeLimit && isoDuration(job.timeLimit),
    Estimate: `${number(p50GpuHours, 2)} ${estimateUnit(job)} (p90 ${number(p90GpuHours, 2)}), by ${words(basis)}`,
    Labels: Object.entries(job.labels)
      .map((label) => label.join("="))
      .join(", "),
  });
}

/** The image and command of a job or a service, quoted as a shell would need them. */
export function launch({ image, command }) {
  const quoted = command.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`));
  return h("pre", { class: "command" }, image && h("b", null, `${image} `), quoted.join(" "));
}
