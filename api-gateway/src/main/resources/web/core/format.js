// Numbers and times in words.

import { now } from "./api.js";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNKNOWN = "–";
const CLOCK = new Intl.DateTimeFormat([], { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
const EXACT_CLOCK = new Intl.DateTimeFormat([], { timeStyle: "medium", hourCycle: "h23" });
const DATE = new Intl.DateTimeFormat([], { month: "short", day: "numeric" });

export function number(value, decimals = 0, unit = "") {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return Number.isFinite(value) ? value.toLocaleString([], digits) + unit : UNKNOWN;
}

export function count(value, noun) {
  return `${amount(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** A name from the wire, such as `on_demand`. */
export function words(name) {
  return name.replaceAll("_", " ");
}

export function sentence(text) {
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}

export function duration(ms) {
  const seconds = Math.max(0, Math.round(ms / SECOND));
  const minutes = Math.round(seconds / 60);
  if (seconds < 100) {
    return `${seconds} s`;
  }
  if (minutes < 60) {
    return `${minutes} min`;
  }
  if (ms < 2 * DAY) {
    return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
  }
  return `${number(ms / DAY, 1)} days`;
}

/** The API writes durations in hours, minutes and seconds alone. */
export function isoDuration(text) {
  return text
    .slice("PT".length)
    .toLowerCase()
    .replace(/(\.\d)\d+/, "$1")
    .replace(/([hm])(?=\d)/g, "$1 ");
}

export function clock(time) {
  return CLOCK.format(time);
}

export function date(time) {
  return DATE.format(time);
}

/** With the date, unless that is today's. */
export function moment(time) {
  if (!time) {
    return UNKNOWN;
  }
  const at = new Date(time);
  const today = at.toDateString() === new Date(now()).toDateString();
  return today ? EXACT_CLOCK.format(at) : `${date(at)}, ${clock(at)}`;
}

export function ago(time) {
  return time ? `${duration(now() - new Date(time))} ago` : UNKNOWN;
}

/** For a prediction, which may have fallen due. */
export function ahead(time) {
  const left = new Date(time) - now();
  return left < SECOND ? "any moment" : `in ${duration(left)}`;
}

/** What follows an expected start, in words. */
export function latest(latestStart) {
  return latestStart && new Date(latestStart) - now() >= SECOND
    ? ` (90% likely within ${duration(new Date(latestStart) - now())})`
    : "";
}

/** The count, range or fraction that a job asks for. */
export function gpuRequest({ gpus, gpuFraction }) {
  return typeof gpus === "number" ? `${gpuFraction ?? gpus}` : `${gpus.min}–${gpus.max}`;
}

/** The GPUs that an attempt, a replica or a bar of the grid holds, with a fraction as its part of one. */
export function gpusHeld({ gpus, gpuFraction }) {
  return gpus.length * (gpuFraction ?? 1);
}

/** A figure that is often whole, with decimals only where it has them. */
export function amount(value) {
  return Number.isFinite(value) ? value.toLocaleString([], { maximumFractionDigits: 2 }) : UNKNOWN;
}

/** The estimate of a CPU job or a fraction is its time of running. */
export function estimateUnit({ gpus, gpuFraction }) {
  return gpus === 0 || gpuFraction ? "hours" : "GPU-hours";
}
