// A mesh as points, seen from the front. Each channel's value adds that much of its move to the face at rest.
const createPoints = (element, { points, moves, marked }) => {
  const reach = 1.15 * Math.max(...points.map(Math.abs));
  element.innerHTML = `<svg viewBox="${-0.88 * reach} ${-reach} ${1.76 * reach} ${2 * reach}"
      stroke-linecap="round" aria-hidden="true">
    <path data-part="points" stroke="#5d646e" stroke-width="${reach / 55}"/>
    <path data-part="marked" stroke="#d55e00" stroke-width="${reach / 24}"/></svg>`;
  const [plain, differing] = element.querySelectorAll("path");
  const all = Array.from({ length: points.length / 2 }, (_, point) => point);
  return (values) => {
    const at = [...points];
    for (const [channel, move] of Object.entries(moves)) {
      move.forEach((length, place) => { at[place] += length * (values[channel] ?? 0); });
    }
    const dots = (chosen) => chosen.map((n) => `M${Math.round(at[2 * n])} ${-Math.round(at[2 * n + 1])}h0`).join("");
    plain.setAttribute("d", dots(all));
    differing.setAttribute("d", dots(marked));
  };
};
