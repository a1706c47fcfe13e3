// Which bar an arrow key leads to.

/** Left and right follow a GPU through time. Up and down cross the GPUs at about the same time. */
export function neighbour(bars, from, key, now) {
  const away = (bar, time) => Math.max(0, bar.start - time, time - bar.end);
  if (!from) {
    return least(bars, (bar) => [away(bar, now), bar.first]);
  }
  const sign = key === "ArrowRight" || key === "ArrowDown" ? 1 : -1;
  if (key === "ArrowLeft" || key === "ArrowRight") {
    const beside = bars.filter((bar) => bar.first <= from.last && bar.last >= from.first);
    const gap = (bar) => sign * (bar.start - from.start);
    const onward = beside.filter((bar) => gap(bar) > 0);
    return least(onward, (bar) => [gap(bar), bar.first]) ?? from;
  }
  const middle = Number.isFinite(from.end) ? (from.start + from.end) / 2 : from.start;
  const time = from.phase === "running" ? now : middle;
  const gap = (bar) => sign * (bar.first + bar.offset - from.first - from.offset);
  const onward = bars.filter((bar) => gap(bar) > 0);
  return least(onward, (bar) => [away(bar, time), gap(bar)]) ?? from;
}

/** `rank` gives a pair, whose second number breaks ties. */
function least(bars, rank) {
  let best;
  for (const bar of bars) {
    const [first, second] = rank(bar);
    if (!best || (first - best.first || second - best.second) < 0) {
      best = { bar, first, second };
    }
  }
  return best?.bar;
}
