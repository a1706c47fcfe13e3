// Draws jobs, replicas and claims. Colour says what holds a GPU, and strength says whether that is fact or plan.

import { count, gpusHeld, words } from "../core/format.js";

const ENDED_ALPHA = 0.55;
const AHEAD_ALPHA = 0.4;
const PLANNED_ALPHA = 0.12;

/** In pixels. A smaller bar is a plain patch, and a pool of them reads as a heat map. */
const DETAILED = 7;
const LABELLED = { width: 34, height: 12, twoLines: 38, note: 110 };
const CLAIM_TAG = { width: 96, height: 15 };

const FAILURES = new Set(["failed", "launch_failed", "timed_out", "lost"]);

export function paintBars(pen, frame, bars) {
  const claims = [];
  for (const bar of bars) {
    const box = frame.box(bar);
    if (box.visible && bar.kind === "claim") {
      claims.push({ name: bar.name, box });
      pen.use("claim", 0.55).hatch(box);
    } else if (box.visible) {
      paintBar(pen, frame, bar, box);
    }
  }
  // Over the jobs that still hold the claimed GPUs.
  for (const claim of claims) {
    paintClaim(pen, claim);
  }
}

function paintClaim(pen, { name, box }) {
  pen.use("claim").outline(box, 3, 1.5);
  if (box.width >= CLAIM_TAG.width && box.height >= CLAIM_TAG.height) {
    const tag = { ...CLAIM_TAG, x: box.x + box.width - CLAIM_TAG.width, y: box.y };
    const style = { size: 10, weight: 600, align: "center", room: tag.width - 8 };
    pen.fill(tag, [0, 3, 0, 3]);
    pen.use("on-fill").write(`kept for ${name}`, tag.x + tag.width / 2, tag.y + tag.height / 2, style);
  }
}

function paintBar(pen, frame, bar, whole) {
  const detailed = whole.height >= DETAILED && whole.width >= DETAILED;
  const box = detailed ? { x: whole.x + 1, y: whole.y + 1, width: whole.width - 2, height: whole.height - 2 } : whole;
  const radius = detailed ? 3 : 0;
  const colour = FAILURES.has(bar.status) ? "bad" : bar.kind;
  const done = { ...box, width: Math.min(box.width, frame.x(frame.now) - box.x) };

  if (bar.phase === "ended") {
    pen.use(colour, ENDED_ALPHA).fill(box, radius);
  } else if (bar.phase === "planned") {
    pen.use(colour, detailed ? PLANNED_ALPHA : 2 * PLANNED_ALPHA).fill(box, radius);
    if (detailed) {
      pen.use(colour, 0.8).outline(box, radius);
    }
  } else {
    pen.use(colour, AHEAD_ALPHA).fill(box, radius);
    if (done.width > 0) {
      pen.use(colour).fill(done, radius && [radius, 0, 0, radius]);
    }
  }
  if (box.width >= LABELLED.width && box.height >= LABELLED.height) {
    paintLabel(pen, frame, bar, box, bar.phase === "running" ? Math.max(0, done.width) : 0);
  }
}

/** The label goes on the solid part or after it, whichever suits, so that the line of the present never cuts it. */
function paintLabel(pen, frame, bar, box, solid) {
  const onSolid = solid > box.width - solid;
  const x = box.x + (onSolid ? 0 : solid) + 6;
  const room = (onSolid ? solid : box.width - solid) - 10;
  const middle = (Math.max(box.y, frame.top) + Math.min(box.y + box.height, frame.bottom)) / 2;
  const twoLines = box.height >= LABELLED.twoLines && room >= LABELLED.twoLines;
  const colour = onSolid ? "on-fill" : "text";
  pen
    .use(colour)
    .write(bar.name, x, middle + (twoLines ? -7 : 0.5), { size: box.height < 18 ? 10 : 12, weight: 600, room });
  if (twoLines) {
    const note = bar.phase === "ended" && bar.status !== "succeeded" ? words(bar.status) : bar.user;
    const text = count(gpusHeld(bar), "GPU") + (room >= LABELLED.note && !bar.replica ? ` · ${note}` : "");
    pen.use(colour, 0.75).write(text, x, middle + 8, { size: 11, room });
  }
}
