// Folds (a link opens its target, a button opens all, and so does printing) and copy buttons.
(() => {
  const folds = [...document.querySelectorAll("details")];

  // Scrolling is left to the browser wherever it can, since it then remembers where Back returns to.
  function reveal(hash, scroll) {
    const target = document.getElementById(hash.slice(1));
    const shut = folds.filter((fold) => !fold.open && fold.contains(target));
    for (const fold of shut) fold.open = true;
    if (scroll ?? shut.length) target?.scrollIntoView();
  }
  for (const link of document.querySelectorAll('a[href^="#"]')) {
    link.addEventListener("click", (event) => {
      // In a notebook's frame, following the link would load the notebook itself.
      const framed = location.protocol === "about:";
      if (framed) event.preventDefault();
      reveal(link.hash, framed);
    });
  }
  addEventListener("hashchange", () => reveal(location.hash));
  reveal(location.hash);

  for (const button of document.querySelectorAll("[data-unfold]")) {
    let open = false;
    button.hidden = false;
    button.addEventListener("click", () => {
      open = !open;
      for (const fold of folds) fold.open = open;
      button.textContent = `${open ? "Close" : "Open"} all sections`;
    });
  }

  // Text is copied as a selection, which keeps its italics and needs no permission in a notebook's frame.
  for (const button of document.querySelectorAll("[data-copy-text]")) {
    const [status, SHOWN_MS] = [button.nextElementSibling, 2500];
    let timer;
    button.hidden = false;
    button.addEventListener("click", () => {
      getSelection().selectAllChildren(button.parentElement.previousElementSibling);
      const copied = document.execCommand("copy");
      if (copied) getSelection().removeAllRanges();
      status.textContent = copied ? "Copied." : "The text is selected. Press Ctrl+C or ⌘C.";
      clearTimeout(timer);
      timer = setTimeout(() => (status.textContent = ""), copied ? SHOWN_MS : 4 * SHOWN_MS);
    });
  }

  // Firefox ignores `break-after: avoid`. So in print a heading claims the room of all that should share its
  // page: a few lines, or everything down to the end of a figure that follows it closely.
  function reserveRoom() {
    const [LINES, MOST, PER_LETTER, PARAGRAPH, MOST_ROWS_KEPT_WHOLE] = [90, 760, 0.2, 28, 16];
    const blocks = "summary, h3, figure, .player, .averages, .table, .finding, li, p";
    const order = [...document.querySelectorAll(`main :is(${blocks}):not(:is(${blocks}) *)`)];
    let [toFigure, toText] = [Infinity, LINES];
    for (const block of order.reverse()) {
      const height = PARAGRAPH + PER_LETTER * (block.querySelector("figcaption") ?? block).textContent.length;
      if (block.matches("summary, h3")) {
        block.style.setProperty("--reserved", `${toFigure < MOST ? toFigure : toText}px`);
        [toFigure, toText] = [toFigure + 2 * PARAGRAPH, toText + 2 * PARAGRAPH];
        continue;
      }
      const plot = block.querySelector(".plot");
      const rows = block.querySelectorAll("tr").length;
      toText = LINES + (rows <= MOST_ROWS_KEPT_WHOLE ? rows * PARAGRAPH : 0);
      if (plot) toFigure = parseInt(plot.style.height) + height + 2 * PARAGRAPH;
      else if (block.matches("p")) toFigure += height;
      else toFigure = block.matches(".player, .averages") ? 4 * LINES : Infinity;
    }
  }

  const closed = [];
  addEventListener("beforeprint", () => {
    closed.push(...folds.filter((fold) => !fold.open));
    for (const fold of closed) fold.open = true;
    reserveRoom();
  });
  addEventListener("afterprint", () => {
    for (const fold of closed.splice(0)) fold.open = false;
  });
})();
