// A stick figure of one standard build. Its points come as x0, y0, x1 and so on, in metres with y up.
// The view is the box that holds all `poses`, in which each coordinate is a number or a series of them.
const createFigure = (element, joints, poses) => {
  const [[left, right], [bottom, top]] = ["x", "y"].map((axis) => {
    const values = poses.flatMap((pose) => joints.flatMap((_, point) => pose?.[axis + point] ?? []));
    return [values.reduce((a, b) => Math.min(a, b), 0) - 0.15, values.reduce((a, b) => Math.max(a, b), 0) + 0.15];
  });
  const width = Math.max(right - left, 0.75 * (top - bottom));
  element.innerHTML = `<svg viewBox="${(left + right - width) / 2} ${-top} ${width} ${top - bottom}" stroke-linecap="round" stroke-linejoin="round"
      fill="none" stroke="#33383f" aria-hidden="true">
    <path data-part="bones" stroke-width="0.035"/><path data-part="fingers" stroke-width="0.012"/>
    <ellipse data-part="skull" rx="0.085" ry="0.11" fill="#efece6" stroke-width="0.02"/></svg>`;
  const [bones, fingers, skull] = element.querySelectorAll("[data-part]");
  const isFinger = ([name]) => /thumb|index|middle|ring|pinky|little|finger/i.test(name);
  const head = joints.findIndex(([name]) => /head/i.test(name));
  const crown = joints.findLastIndex(([name, parent]) => parent === head && /head/i.test(name));
  return (values) => {
    const at = (point) => [values[`x${point}`] ?? 0, -(values[`y${point}`] ?? 0)];
    const lines = (wanted) => joints.map((joint, point) => (
      joint[1] !== null && isFinger(joint) === wanted ? `M${at(joint[1])}L${at(point)}` : "")).join("");
    bones.setAttribute("d", lines(false));
    fingers.setAttribute("d", lines(true));
    if (head < 0) return skull.remove();
    const [[x, y], [toX, toY]] = [at(head), at(crown < 0 ? head : crown)];
    const tilt = (Math.atan2(toX - x, y - toY) * 180) / Math.PI;
    return skull.setAttribute("transform", `translate(${(x + toX) / 2} ${(y + toY) / 2}) rotate(${tilt})`);
  };
};
