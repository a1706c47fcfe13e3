// The form for a new job.

import { post } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import { ahead, estimateUnit, latest, number, words } from "../core/format.js";
import { heading, jobAddress } from "../core/parts.js";

const TYPES = ["training", "batch_inference", "quantization"].map((type) => [type, words(type)]);

/** A spot job's choice is its checkpoint mode. */
const CLASSES = [
  ["", "on demand"],
  ["cooperative", "spot, saves when asked"],
  ["none", "spot, starts again"],
];

export function showSubmit({ root, signal }) {
  const error = h("p", { role: "alert", class: "error" });
  const outlook = h("p", { role: "status" });
  const form = h(
    "form",
    { class: "card job-form", onsubmit: send, oninput: changed },
    field("Name", input("name", "jobs of one name share a history of run times"), "whole"),
    field(
      "Command, run by sh",
      h("textarea", { name: "command", rows: 4, spellcheck: "false", placeholder: "python train.py" }),
      "whole",
    ),
    field("Image", input("image", "none: a process on the host"), "whole"),
    field("GPUs", input("gpus", "1, 2-8, 0.25 or 0")),
    field("Time limit", input("timeLimit", "90m")),
    field("GPU-hours", input("gpuHours", "forecast")),
    field("Priority, 1 to 10", input("priority", "5")),
    field("Queue", input("queue", "your token's default")),
    field("Type", select("type", TYPES)),
    field("Class", select("checkpoint", CLASSES), "whole"),
    h("div", { class: "whole" }, error, outlook),
    h(
      "p",
      { class: "row whole" },
      h("button", { class: "primary" }, "Submit"),
      h("button", { value: "dryRun" }, "When would it start?"),
    ),
  );
  let key = newKey();
  root.className = "narrow";
  root.append(heading("New job"), form);
  form.querySelector("input").focus();

  function changed(event) {
    key = newKey();
    event.target.ariaInvalid = null;
    patch(outlook);
  }

  /** The same form has the same key, so a double click, or a retry after a lost reply, makes one job. */
  async function send(event) {
    event.preventDefault();
    patch(error);
    const spec = specOf(Object.fromEntries(new FormData(form)));
    try {
      if (event.submitter?.value === "dryRun") {
        patch(outlook, outlookOf(await post("/jobs", spec, { query: { dryRun: true } })));
      } else {
        const job = await post("/jobs", spec, { headers: { "Idempotency-Key": key } });
        if (!signal.aborted) {
          location.assign(jobAddress(job.id));
        }
      }
    } catch (problem) {
      patch(error, problem.message);
      const control = form.elements.namedItem(problem.field?.split(/[.[]/)[0]);
      control?.setAttribute("aria-invalid", "true");
      control?.focus();
    }
  }
}

/** What is not a number is sent as it was typed, and the API words the refusal. */
function specOf({ name, command, image, gpus, timeLimit, gpuHours, priority, queue, type, checkpoint }) {
  const text = (value) => value.trim() || undefined;
  const numeric = (value) => (text(value) && Number.isFinite(Number(value)) ? Number(value) : text(value));
  const range = /^\s*(\d+)\s*[-–]\s*(\d+)\s*$/.exec(gpus);
  const isFraction = Number(gpus) > 0 && Number(gpus) < 1;
  return {
    name: text(name),
    command: text(command) && ["sh", "-c", command],
    image: text(image),
    gpus: range ? { min: Number(range[1]), max: Number(range[2]) } : numeric(gpus),
    ...(isFraction && { gpus: 1, gpuFraction: Number(gpus) }),
    timeLimit: text(timeLimit),
    gpuHours: numeric(gpuHours),
    priority: numeric(priority),
    queue: text(queue),
    type,
    ...(checkpoint && { class: "spot", checkpoint: { mode: checkpoint } }),
  };
}

function outlookOf({ reason, expectedStart, latestStart, estimate, ...job }) {
  const cost = `It should take ${number(estimate.p50GpuHours, 2)} ${estimateUnit(job)}`;
  const start = expectedStart ? `start ${ahead(expectedStart)}${latest(latestStart)}` : "wait, with no start planned";
  return reason ? `${cost}, and ${start}: ${reason.message}` : `${cost}, and start at once.`;
}

/** A page that is served in plain HTTP has no randomUUID. */
function newKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

function field(label, control, kind) {
  return h("label", { class: kind }, label, control);
}

function input(name, placeholder) {
  return h("input", { name, placeholder, autocomplete: "off", spellcheck: "false" });
}

function select(name, options) {
  return h(
    "select",
    { name },
    options.map(([value, text]) => h("option", { value }, text)),
  );
}
