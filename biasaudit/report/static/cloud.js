// A cloud of points, projected from the reader's angle onto an ordinary flat plot. The screen, the printed
// page and a saved file therefore show one view, as vectors, and none of them needs WebGL.
class Cloud {
  static STEP = 0.15;
  static PER_PIXEL = 0.01;
  static REACH = 1.62;

  constructor(div, solid, redraw) {
    this.solid = solid;
    this.redraw = redraw;
    this.azimuth = 0.6;
    this.elevation = 0.35;
    if (solid) this.listen(div);
  }

  // A finger turns the cloud sideways only, so that a swipe up or down scrolls the page.
  listen(div) {
    div.classList.add("turns");
    div.tabIndex = 0;
    div.addEventListener("pointerdown", (down) => {
      if (down.button) return;
      let last = down;
      const drag = new AbortController();
      const { signal } = drag;
      addEventListener("pointermove", (move) => {
        const rise = move.pointerType === "touch" ? 0 : move.clientY - last.clientY;
        this.turn((move.clientX - last.clientX) * Cloud.PER_PIXEL, rise * Cloud.PER_PIXEL);
        last = move;
      }, { signal });
      for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => drag.abort(), { signal });
    });
    div.addEventListener("keydown", (event) => {
      const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
      if (!way || event.altKey || event.metaKey) return;
      event.preventDefault();
      this.turn(way[0] * Cloud.STEP, way[1] * Cloud.STEP);
    });
  }

  turn(sideways, upward) {
    this.azimuth += sideways;
    this.elevation = Math.max(-Math.PI / 2, Math.min(Math.PI / 2, this.elevation + upward));
    this.redraw();
  }

  get state() {
    return [this.azimuth, this.elevation].join();
  }

  // A place in the cube from -1 to 1, as [right, up, toward the reader].
  project([x, y, z]) {
    const [sin, cos] = [Math.sin(this.azimuth), Math.cos(this.azimuth)];
    const [up, level] = [Math.sin(this.elevation), Math.cos(this.elevation)];
    const away = x * sin + y * cos;
    return [x * cos - y * sin, z * level + away * up, z * up - away * level];
  }

  // All series share one trace, in the order of depth, or none would show through the last one drawn.
  flatten({ data, layout }) {
    const scales = this.solid && [..."xyz"].map((axis) => {
      const values = data.flatMap((trace) => trace[axis]);
      const [low, high] = [Math.min(...values), Math.max(...values)];
      return (value) => (high > low ? 2 * (value - low) / (high - low) - 1 : 0);
    });
    const points = data.filter(({ visible }) => visible !== "legendonly").flatMap((trace) => trace.x.map((x, row) => ({
      ...trace.marker,
      text: trace.text?.[row] ?? trace.name,
      place: this.solid
        ? this.project([..."xyz"].map((axis, index) => scales[index](trace[axis][row])))
        : [x, trace.y[row], row / trace.x.length - 0.5],
    }))).sort((first, second) => first.place[2] - second.place[2]);
    const open = ({ symbol }) => symbol.endsWith("open");
    const cloud = {
      mode: "markers", showlegend: false, hoverinfo: "text", text: points.map(({ text }) => text),
      x: points.map(({ place }) => place[0]), y: points.map(({ place }) => place[1]),
      marker: {
        color: points.map(({ color }) => color), symbol: points.map(({ symbol }) => symbol), opacity: 0.75,
        size: points.map(({ place }) => 5.5 + place[2]),
        line: { color: "white", width: points.map((point) => (open(point) ? 1 : 0.5)) },
      },
    };
    const legend = data.map(({ name, meta, visible, marker }) => ({
      name, meta, visible, mode: "markers", x: [null], y: [null], marker: { ...marker, size: 9 },
    }));
    const { scene, ...rest } = layout;
    if (!scene) return { data: [cloud, ...legend], layout };
    const { edges, annotations } = this.cube(scene);
    const axis = { visible: false, range: [-Cloud.REACH, Cloud.REACH] };
    return {
      data: [edges, cloud, ...legend],
      layout: { ...rest, annotations, xaxis: axis, yaxis: { ...axis, range: [-1.75, 1.75], scaleanchor: "x" } },
    };
  }

  // The edges of the three far walls, and each axis's name at the lowest or leftmost edge along it.
  cube(scene) {
    const far = [[1, 0, 0], [0, 1, 0], [0, 0, 1]].map((way) => (this.project(way)[2] > 0 ? -1 : 1));
    const line = [];
    const annotations = [..."xyz"].map((name, axis) => {
      const middles = [[1, 1], [1, -1], [-1, 1]].map((signs) => {
        const at = (along) => this.project(
          signs.toSpliced(axis, 0, 0).map((sign, index) => (index === axis ? along : sign * far[index])));
        line.push(at(-1), at(1), [null, null]);
        return at(0);
      });
      const side = name === "z" ? 0 : 1;
      const [x, y] = middles.reduce((best, each) => (each[side] < best[side] ? each : best));
      const beside = side ? { yshift: -14 } : { xshift: -10, textangle: -90 };
      return { text: scene[`${name}axis`].title.text, x, y, showarrow: false, font: { size: 11 }, ...beside };
    });
    const edges = {
      mode: "lines", showlegend: false, hoverinfo: "skip", line: { color: "#c3c9ce", width: 1 },
      x: line.map(([x]) => x), y: line.map(([, y]) => y),
    };
    return { edges, annotations };
  }
}
