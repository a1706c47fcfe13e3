// What is said about the bar or the lane that is pointed at.

import { h } from "../core/dom.js";
import { ahead, count, duration, moment, words } from "../core/format.js";
import { state } from "../core/parts.js";
import { valueAt } from "./scene.js";

export function barTip(bar, frame) {
  const owner = bar.replica
    ? replicaName(bar)
    : [bar.user, words(bar.kind), bar.priority && `priority ${bar.priority}`].filter(Boolean).join(" · ");
  return [
    h("p", { class: "row" }, h("strong", null, bar.name), state(bar.status)),
    bar.kind !== "claim" && h("p", null, owner),
    h("p", null, place(bar, frame)),
    h("p", null, times(bar)),
  ];
}

export function laneTip(lane, time, frame) {
  const gpus = (curve) => count(valueAt(curve, time), "GPU");
  const text =
    time < frame.now
      ? `Held ${gpus(lane.held)}`
      : `Should use ${gpus(lane.demand)}; ${gpus(lane.reserved)} kept for it`;
  return [h("p", { class: "row" }, h("strong", null, lane.name), moment(time)), h("p", null, text)];
}

/** A planned replica does not exist yet, so its id means nothing. */
function replicaName({ id, phase }) {
  return phase === "planned" ? "a planned replica" : `replica ${id}`;
}

function place({ gpus, gpuFraction }, frame) {
  const first = frame.hostOf(gpus[0]);
  const last = frame.hostOf(gpus.at(-1));
  const where =
    first === last
      ? first.name
      : `${count(new Set(gpus.map((gpu) => frame.hostOf(gpu))).size, "host")} from ${first.name}`;
  return `${count(gpuFraction ?? gpus.length, "GPU")} on ${where}`;
}

function times({ kind, phase, start, end }) {
  if (kind === "claim") {
    return `Kept for this job as they fall free. It should start ${ahead(end)}.`;
  }
  if (phase === "ended") {
    return `Ran ${duration(end - start)}, until ${moment(end)}`;
  }
  if (phase === "planned") {
    return `Should start ${ahead(start)}${Number.isFinite(end) ? `, and run ${duration(end - start)}` : ""}`;
  }
  return `Since ${moment(start)}${Number.isFinite(end) ? `; should end ${ahead(end)}` : ""}`;
}
