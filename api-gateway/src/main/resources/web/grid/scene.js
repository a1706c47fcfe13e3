// Turns the API's grid into what is drawn: bars on the GPUs, and a lane for each service's demand.

import { now } from "../core/api.js";
import { gpusHeld, MINUTE } from "../core/format.js";
import { jobAddress, serviceAddress } from "../core/parts.js";

const MOST_LANES = 3;
const ROUNDING = 1e-9;

/**
 * A bar has a `kind` (on_demand, spot, service or claim) and a `phase` (ended, running or planned). It covers the GPUs
 * from `first` to `last`, and a job whose `gpus` are not consecutive has several. `services` is the API's list of them.
 */
export function sceneOf(grid, services) {
  const start = Date.parse(grid.start);
  const names = new Map(grid.jobs.map((job) => [job.id, job.name]));
  const stays = [
    ...grid.claims.map((claim) => claimStay(claim, names)),
    ...grid.past.map((run) => stay(run, "ended")),
    ...grid.jobs.map((job) => stay(job, job.running ? "running" : "planned")),
    ...replicaStays(grid, services, start),
  ];
  stackFractions(stays);
  const hosts = grid.hosts.filter((host) => host.gpus > 0);
  return { hosts, stays, bars: stays.flatMap(barsOf), lanes: lanesOf(grid, stays, start) };
}

/** Naming each field gives all stays one shape, which makes ten thousand of them much quicker to copy and draw. */
function stay(run, phase) {
  return {
    id: run.id,
    name: run.name,
    user: run.user,
    priority: run.priority,
    replica: run.replica,
    gpus: run.gpus,
    gpuFraction: run.gpuFraction ?? null,
    offset: 0,
    status: run.outcome ?? run.state ?? phase,
    phase,
    kind: run.replica ? "service" : run.class,
    start: Date.parse(run.start),
    end: run.end ? Date.parse(run.end) : Infinity,
    address: run.replica ? serviceAddress(run.name) : jobAddress(run.id),
  };
}

/** Gives each fraction the `offset` within its GPU's row of the first gap that the others of its time leave. */
function stackFractions(stays) {
  const fractions = stays.filter((one) => one.gpuFraction && one.gpus.length).sort((a, b) => a.start - b.start);
  for (const onOneGpu of Map.groupBy(fractions, (one) => one.gpus[0]).values()) {
    let beside = [];
    for (const one of onOneGpu) {
      beside = beside.filter((other) => other.end > one.start).sort((a, b) => a.offset - b.offset);
      for (const other of beside) {
        if (other.offset < one.offset + one.gpuFraction - ROUNDING) {
          one.offset = Math.max(one.offset, other.offset + other.gpuFraction);
        }
      }
      one.offset = Math.min(one.offset, 1 - one.gpuFraction);
      beside.push(one);
    }
  }
}

function claimStay({ job, gpus, expectedStart }, names) {
  const claim = { id: job, name: names.get(job) ?? job, gpus, end: expectedStart };
  return { ...stay(claim, "planned"), kind: "claim", status: "claim", start: now() };
}

function replicaStays(grid, services, start) {
  const starts = new Map(services.flatMap((service) => service.replicas.map((one) => [one.id, one.startedAt])));
  return grid.services.flatMap(({ name, replicas, planned, gpuFraction }) => [
    ...replicas.map((replica) => ({
      ...stay({ ...replica, name, replica: true }, "running"),
      start: Date.parse(starts.get(replica.id)) || start,
    })),
    ...planned.map((replica) => stay({ ...replica, name, gpuFraction, replica: true }, "planned")),
  ]);
}

function barsOf(stay) {
  const bars = [];
  for (const gpu of stay.gpus) {
    const open = bars.at(-1);
    if (open?.last === gpu - 1) {
      open.last = gpu;
    } else {
      // The key finds a bar again in the next scene, where a prediction's times have moved.
      const key = `${stay.id} ${stay.status} ${gpu} ${stay.phase === "ended" ? stay.start : ""}`;
      bars.push({ key, first: gpu, last: gpu, ...stay });
    }
  }
  return bars;
}

/** The largest services get a lane each, and the rest share the last. */
function lanesOf(grid, stays, start) {
  const peak = (service) => Math.max(...service.reserved, ...service.demand);
  const groups = grid.services.toSorted((a, b) => peak(b) - peak(a)).map((service) => [service]);
  if (groups.length > MOST_LANES) {
    groups.push(groups.splice(MOST_LANES - 1).flat());
  }
  const curve = (group, field) => [
    ...group[0][field].map((_, row) => ({
      at: start + row * grid.stepMinutes * MINUTE,
      gpus: group.reduce((sum, service) => sum + service[field][row], 0),
    })),
    { at: start + group[0][field].length * grid.stepMinutes * MINUTE, gpus: 0 },
  ];
  return groups.map((group) => {
    const names = new Set(group.map((service) => service.name));
    return {
      name: group.length > 1 ? `${group.length} others` : group[0].name,
      address: group.length > 1 ? "#/services" : serviceAddress(group[0].name),
      held: heldCurve(stays.filter((one) => one.kind === "service" && one.phase !== "planned" && names.has(one.name))),
      demand: curve(group, "demand"),
      reserved: curve(group, "reserved"),
    };
  });
}

/** A curve lists `{at, gpus}`, and each figure holds until the next. */
function heldCurve(replicas) {
  let gpus = 0;
  return replicas
    .flatMap((replica) => [
      [replica.start, gpusHeld(replica)],
      [replica.end, -gpusHeld(replica)],
    ])
    .filter(([at]) => Number.isFinite(at))
    .sort(([a], [b]) => a - b)
    .map(([at, change]) => {
      gpus += change;
      return { at, gpus };
    });
}

export function valueAt(curve, time) {
  return curve.findLast((point) => point.at <= time)?.gpus ?? 0;
}
