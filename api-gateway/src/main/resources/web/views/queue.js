// The jobs that should start next, each with the reason why it waits.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { ahead, gpuRequest, latest, number, words } from "../core/format.js";
import { jobAddress } from "../core/parts.js";
import { failure, notice } from "../core/states.js";

const SHOWN = 10;
const JOB_ID = /job-\w+/g;

/** The API lists the newest jobs first. In a longer queue than this the plan says which are at the front. */
const LISTED = 50;

export async function readFront(grid) {
  const jobs =
    grid.queued <= LISTED ? (await get("/jobs", { state: "queued", limit: LISTED })).items : await planned(grid);
  const start = (job) => Date.parse(job.expectedStart) || Number.MAX_SAFE_INTEGER;
  return jobs
    .filter((job) => job.pool === grid.pool && job.state === "queued")
    .sort((a, b) => start(a) - start(b) || Date.parse(a.submittedAt) - Date.parse(b.submittedAt))
    .slice(0, SHOWN);
}

function planned(grid) {
  const soonest = grid.jobs.filter((job) => !job.running).sort((a, b) => Date.parse(a.start) - Date.parse(b.start));
  const ids = [...new Set(soonest.map((job) => job.id))].slice(0, SHOWN);
  return Promise.all(ids.map((id) => get(`/jobs/${id}`)));
}

/** `front` is what `readFront` gave, or its failure. */
export function queuePanel(grid, front) {
  const all = grid.queued > 0 && h("a", { href: "#/jobs?state=queued" }, `All ${number(grid.queued)}`);
  return [h("div", { class: "row" }, h("h2", null, "Next to start"), all), entries(grid, front)];
}

function entries(grid, front) {
  if (front instanceof Error) {
    return failure(front);
  }
  if (front.length) {
    const names = new Map(grid.jobs.map((job) => [job.id, job.name]));
    const items = front.map((job) => entry(job, names));
    return h("ol", null, items);
  }
  return grid.queued
    ? notice("No start is planned", "The list of queued jobs gives each one's reason.")
    : notice("Nothing waits", "A job that cannot start at once shows here, with the reason.");
}

/** A reason gives other jobs by id, and the grid beside it gives them by name. */
function entry(job, names) {
  const reason = job.reason?.message.replace(JOB_ID, (id) => names.get(id) ?? id);
  const start = job.expectedStart ? ahead(job.expectedStart) : "not planned";
  const when = h("span", { class: "when", title: start + latest(job.latestStart) }, start);
  const about = `${gpuRequest(job)} GPU${job.gpus === 1 ? "" : "s"} · ${job.user} · priority ${job.priority}`;
  return h(
    "li",
    null,
    h(
      "a",
      { href: jobAddress(job.id), "data-kind": job.class, title: job.reason?.message },
      h("span", { class: "row" }, h("strong", { class: "name" }, job.name), when),
      h("span", { class: "muted" }, about),
      job.reason && h("span", { class: "reason" }, h("b", null, `${words(job.reason.code)}: `), reason),
    ),
  );
}
