// Where things are on the canvas, in CSS pixels: the time axis on top, then the GPUs, then the services' lanes.

const AXIS = 28;
const GUTTER = 112;
const NARROW_GUTTER = 72;
const NARROW = 600;
const RIGHT_MARGIN = 12;
const LANE = 72;
const TALLEST_ROW = 56;

/** The space between two hosts, as a share of a GPU's row. */
const HOST_GAP = 0.35;

export class Frame {
  #tops = [];

  /** Rows grow to fill the height, and are never lower than `leastRow`. What does not fit then scrolls. */
  constructor({ scene, range, width, height, leastRow, scroll }) {
    Object.assign(this, range, { width, height });
    this.left = width < NARROW ? NARROW_GUTTER : GUTTER;
    this.right = width - RIGHT_MARGIN;
    this.top = AXIS;
    this.bottom = height - scene.lanes.length * LANE - RIGHT_MARGIN;

    const rows = scene.hosts.reduce((sum, host) => sum + host.gpus + HOST_GAP, -HOST_GAP);
    this.row = Math.max(leastRow, Math.min(TALLEST_ROW, (this.bottom - this.top) / Math.max(1, rows)));
    this.overflow = Math.max(0, Math.round(rows * this.row - (this.bottom - this.top)));

    let y = this.top - Math.min(scroll, this.overflow);
    this.hosts = scene.hosts.map((host) => {
      const placed = { ...host, first: this.#tops.length, top: y, height: host.gpus * this.row };
      for (let gpu = 0; gpu < host.gpus; gpu++) {
        this.#tops.push(y + gpu * this.row);
      }
      y += placed.height + HOST_GAP * this.row;
      return placed;
    });
    this.lanes = scene.lanes.map((lane, index) => ({
      ...lane,
      top: this.bottom + index * LANE + RIGHT_MARGIN,
      height: LANE - RIGHT_MARGIN,
    }));
  }

  /** A time outside the range is put at its edge. */
  x(time) {
    const share = (time - this.from) / (this.to - this.from);
    return this.left + Math.min(1, Math.max(0, share)) * (this.right - this.left);
  }

  /** How far across the range a place is, from 0 to 1. */
  share(x) {
    return (x - this.left) / (this.right - this.left);
  }

  timeAt(x) {
    return this.from + this.share(x) * (this.to - this.from);
  }

  /** A running job holds its GPUs until now at least, whatever was predicted. A short one is still a pixel wide. */
  box(bar) {
    const x = this.x(bar.start);
    const y = this.#tops[bar.first] + bar.offset * this.row;
    const end = bar.phase === "running" ? Math.max(bar.end, this.now) : bar.end;
    const width = Math.max(1, this.x(end) - x);
    const height = bar.gpuFraction ? bar.gpuFraction * this.row : this.#tops[bar.last] + this.row - y;
    const visible = end > this.from && bar.start < this.to && y < this.bottom && y + height > this.top;
    return { x, y, width, height, visible };
  }

  hostOf(gpu) {
    return this.hosts.findLast((host) => host.first <= gpu);
  }

  /** The bar on top at a place. A thin one can be hit from a little way off. */
  barAt(bars, x, y) {
    const near = (bar, slack) => {
      const box = this.box(bar);
      const across = x >= box.x - slack && x <= box.x + box.width + slack;
      return box.visible && across && y >= box.y - slack && y <= box.y + box.height + slack;
    };
    const inside = y >= this.top && y <= this.bottom;
    return inside ? (bars.findLast((bar) => near(bar, 0)) ?? bars.findLast((bar) => near(bar, 2))) : undefined;
  }

  laneAt(x, y) {
    return this.lanes.find((lane) => x >= this.left && y >= lane.top && y <= lane.top + lane.height);
  }
}
