// The list of jobs, a page at a time.

import { get, now } from "../core/api.js";
import { h } from "../core/dom.js";
import { ago, ahead, duration, gpuRequest, latest, words } from "../core/format.js";
import { liveContent } from "../core/live.js";
import { filter, heading, jobAddress, link, pager, state, table } from "../core/parts.js";
import { notice } from "../core/states.js";

const PAGE = 50;
const STATES = ["queued", "starting", "running", "stopping", "succeeded", "failed", "cancelled"];

const COLUMNS = [
  ["Job", (job) => link(jobAddress(job.id), job.name)],
  ["State", (job) => state(job.state)],
  ["GPUs", gpuRequest, "number"],
  ["Priority", (job) => job.priority, "number"],
  ["Class", (job) => words(job.class)],
  ["User", (job) => job.user],
  ["Queue", (job) => job.queue],
  ["Submitted", (job) => ago(job.submittedAt)],
  ["Time", timing],
  ["Reason", (job) => job.reason?.message, "prose"],
];

export function showJobs({ root, query, signal }) {
  const wanted = Object.fromEntries(["state", "user", "queue"].map((name) => [name, query.get(name) ?? ""]));
  const nothing = Object.values(wanted).some(Boolean)
    ? () => notice("No job matches", h("a", { href: "#/jobs" }, "Show all jobs"))
    : () => notice("No jobs yet", h("a", { href: "#/submit" }, "Submit the first one"));
  const list = liveContent({
    signal,
    load: () => get("/jobs", { ...wanted, limit: PAGE, cursor: query.get("cursor") }),
    render: ({ items, next }) => [items.length ? table(items, COLUMNS) : nothing(), pager(query, next)],
  });
  root.append(
    heading(
      "Jobs",
      filter("State", "state", wanted.state, [["", "any"], ...STATES.map((name) => [name, name])]),
      filter("User", "user", wanted.user),
      filter("Queue", "queue", wanted.queue),
    ),
    list.element,
  );
}

function timing(job) {
  if (job.state === "queued") {
    return job.expectedStart ? `should start ${ahead(job.expectedStart)}${latest(job.latestStart)}` : "not planned";
  }
  const last = job.attempts.at(-1);
  return job.expectedEnd ? `should end ${ahead(job.expectedEnd)}` : last?.startedAt && `ran ${ran(last)}`;
}

export function ran({ startedAt, endedAt }) {
  return startedAt && duration((endedAt ? Date.parse(endedAt) : now()) - Date.parse(startedAt));
}
