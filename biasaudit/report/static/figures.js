// Draws each figure once it has a width, and again when that changes. The screen, print and a saved file
// differ only in that width.
(() => {
  const PRINT_WIDTH = 670;
  const NARROW = 600;
  const LINE = 17;
  const PNG_SCALE = 4;
  const style = getComputedStyle(document.body);
  const axis = {
    automargin: true, gridcolor: "#eceef0", linecolor: "#aab1b8", zerolinecolor: "#aab1b8",
    title: { standoff: 8, font: { size: 13 } },
  };
  const template = {
    layout: {
      font: { family: style.fontFamily, size: 13, color: style.color },
      paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)",
      margin: { l: 10, r: 22, t: 24, b: 10 },
      legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", maxheight: 2000 },
      hovermode: "closest", hoverlabel: { namelength: -1 },
      xaxis: axis, yaxis: axis,
    },
  };
  const ruler = document.createElement("canvas").getContext("2d");
  let printing = false;

  // Plotly never breaks a line. Its text may hold tags, which have no width, and entities, which are a letter.
  function wrap(text, width) {
    ruler.font = `${text.includes("<b>") ? "bold " : ""}13px ${style.fontFamily}`;
    const fits = (line) => ruler.measureText(line.replace(/<[^>]*>/g, "").replace(/&#?\w+;/g, "w")).width <= width;
    return text.split("<br>").flatMap((paragraph) => {
      const lines = [""];
      for (const word of paragraph.match(/ ?[^ ]+/g) ?? []) {
        for (const piece of fits(word) ? [word] : word.match(/<[^>]*>|&#?\w+;|./gsu)) {
          if (fits(lines.at(-1) + piece)) lines.push(lines.pop() + piece);
          else lines.push(piece.trimStart());
        }
      }
      return lines;
    }).join("<br>");
  }

  const countLines = (text) => text.split("<br>").length;
  const plain = (text) => text.replace(/\s+/g, " ").trim().replaceAll("&", "&amp;").replaceAll("<", "&lt;");

  // Labels stand beside their rows, or above them where there is no room. Rows grow to hold them.
  function fitRows(layout) {
    const above = layout.width < NARROW;
    const labels = layout.yaxis.ticktext.map((text) => wrap(text, above ? layout.width - 40 : 0.42 * layout.width));
    const lines = Math.max(...labels.map(countLines));
    layout.height += labels.length * LINE * Math.max(lines - (above ? 0.7 : 1.6), 0);
    layout.yaxis = { ...layout.yaxis, ticktext: labels, showticklabels: !above };
    if (!above) return;
    layout.yaxis.range[1] = -0.9;
    layout.annotations = labels.map((text, y) => ({
      text, y, xref: "paper", x: 0, xanchor: "left", align: "left", yanchor: "bottom", yshift: 9,
      showarrow: false, borderpad: 0, font: { size: 12 }, bgcolor: "rgba(255,255,255,0.8)",
    }));
  }

  function fitText({ data, layout }) {
    const { xaxis, yaxis, width, height } = layout;
    if (layout.meta === "rows") fitRows(layout);
    if (xaxis?.title) xaxis.title.text = wrap(xaxis.title.text, width - 90);
    if (yaxis?.title) yaxis.title.text = wrap(yaxis.title.text, height - 110);
    if (xaxis?.ticktext) {
      xaxis.ticktext = xaxis.ticktext.map((text) => wrap(text, Math.max((width - 70) / xaxis.ticktext.length, 120)));
    }
    const named = data.filter((trace) => trace.name && trace.showlegend !== false);
    for (const trace of named) trace.name = wrap(trace.name, width - 160);
    if (layout.showlegend && width < NARROW) {
      layout.height += LINE * Math.max(named.reduce((sum, { name }) => sum + countLines(name), 0) - 2, 0);
    }
  }

  class Figure {
    constructor(element) {
      this.element = element;
      this.div = element.querySelector(".plot");
      this.height = parseInt(this.div.style.height);
      this.plots = JSON.parse(element.querySelector("script").textContent);
      this.view = 0;
      this.hidden = new Set();
      const { meta, scene } = this.plots[0].layout;
      if (meta === "cloud") this.cloud = new Cloud(this.div, Boolean(scene), drawSoon);
      element.addEventListener("change", ({ target }) => {
        this.view = Number(target.value);
        this.draw();
      });
      for (const button of element.querySelectorAll("[data-save]")) {
        button.hidden = false;
        button.addEventListener("click", () => this.save(button.dataset.save));
      }
    }

    // The series that the reader has hidden stay hidden in every view, in print and in a saved file.
    toggle(series) {
      if (!this.hidden.delete(series)) this.hidden.add(series);
      drawSoon();
    }

    // Plotly's legend knows only the mouse. This makes each entry a button that the keyboard reaches.
    openLegend(data) {
      this.div.querySelectorAll(".legend .traces").forEach((entry) => {
        const { meta: series } = data[entry.__data__[0].trace.index];
        const attributes = { tabindex: 0, role: "button", "aria-pressed": !this.hidden.has(series) };
        for (const [name, value] of Object.entries(attributes)) entry.setAttribute(name, value);
        entry.onkeydown = (event) => {
          if (event.key !== "Enter" && event.key !== " ") return;
          event.preventDefault();
          this.toggle(series);
        };
      });
    }

    plot(width) {
      let plot = structuredClone(this.plots[this.view]);
      for (const trace of plot.data) {
        trace.meta = trace.legendgroup ?? trace.name;
        if (this.hidden.has(trace.meta)) trace.visible = "legendonly";
      }
      if (this.cloud) plot = this.cloud.flatten(plot);
      // Dragging a plot would zoom it, which traps a finger that means to scroll.
      Object.assign(plot.layout, { template, width, height: this.height, dragmode: false });
      fitText(plot);
      return plot;
    }

    draw() {
      const width = printing ? PRINT_WIDTH : this.div.closest("details:not([open])") ? 0 : this.div.clientWidth;
      const state = [width, this.view, this.cloud?.state, ...this.hidden].join();
      if (!width || state === this.state) return;
      const first = !this.state;
      this.state = state;
      const { data, layout } = this.plot(width);
      this.div.style.height = `${layout.height}px`;
      delete this.div.dataset.drawn;
      Plotly.react(this.div, data, layout, { displayModeBar: false, typesetMath: false, showTips: false }).then(() => {
        if (this.state !== state) return;
        this.openLegend(data);
        this.div.dataset.drawn = "";
      });
      if (!first) return;
      this.div.on("plotly_legenddoubleclick", () => false);
      this.div.on("plotly_legendclick", ({ curveNumber, data: drawn }) => {
        this.toggle(drawn[curveNumber].meta);
        return false;
      });
    }

    // A saved plot travels without its page, so it says what it shows and where that comes from.
    save(format) {
      const text = (root, selector) => plain(root.querySelector(selector)?.textContent ?? "");
      const study = this.element.closest("#study");
      const simulated = (study ?? document).querySelector(study ? ".simulated" : ".simulated:not(#study *)");
      const view = text(this.element, "label:has(:checked)");
      const note = [
        simulated && "<b>Simulated data</b>",
        [view && `${view}.`, text(this.element, "figcaption")].join(" ").trim(),
        study ? "Rating study." : `${text(document, "h1")} ${text(document, ".subtitle")}`,
      ].filter(Boolean).map((line) => wrap(line, PRINT_WIDTH - 24)).join("<br>");
      const { data, layout } = this.plot(PRINT_WIDTH);
      const source = this.element.parentElement.querySelector(":scope > h3:only-of-type")?.textContent;
      const words = [this.div.id.replace("figure-", ""), source, view].join(" ").toLowerCase();
      const filename = words.match(/[\p{L}\p{N}]+/gu).join("-");
      const room = LINE * countLines(note) + 12;
      const size = { width: PRINT_WIDTH, height: layout.height + room };
      const title = {
        text: note, font: { size: 12 }, xanchor: "left", yanchor: "top", x: 10 / size.width, y: room / size.height,
      };
      const margin = { ...layout.margin, b: room + (layout.xaxis?.ticktext ? 100 : 70) };
      return Plotly.downloadImage(
        { data, layout: { ...layout, ...size, title, margin, paper_bgcolor: "white" } },
        { ...size, format, filename, scale: format === "png" ? PNG_SCALE : 1 });
    }
  }

  let waiting = false;
  function drawSoon() {
    if (!waiting) requestAnimationFrame(() => { waiting = false; drawAll(); });
    waiting = true;
  }
  const figures = [...document.querySelectorAll("[data-figure]")].map((element) => new Figure(element));
  const drawAll = () => figures.forEach((figure) => figure.draw());
  const resized = new ResizeObserver(drawSoon);
  for (const figure of figures) resized.observe(figure.div);
  document.addEventListener("toggle", drawSoon, true);
  addEventListener("beforeprint", () => { printing = true; drawAll(); });
  addEventListener("afterprint", () => { printing = false; drawSoon(); });
  drawAll();
})();
