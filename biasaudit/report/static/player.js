// Plays one clip in every pane of each player, and poses the stills of the group averages.
function createDrawing(element, poses) {
  const { kind, joints, cloud } = JSON.parse(element.dataset.drawing);
  if (kind === "traces") return () => {};
  if (kind === "points") return createPoints(element, cloud);
  return kind === "figure" ? createFigure(element, joints, poses) : createFace(element);
}

for (const still of document.querySelectorAll("[data-pose]")) {
  const beside = [...still.closest(".faces").querySelectorAll("[data-pose]")];
  createDrawing(still, beside.map((each) => JSON.parse(each.dataset.pose)))(JSON.parse(still.dataset.pose));
}

for (const player of document.querySelectorAll(".player")) {
  const { fps, clips } = JSON.parse(player.querySelector("script").textContent);
  const [choice, button, scrubber, clock, speech] =
    ["select", "button", "input", ".clock", ".speech"].map((name) => player.querySelector(name));
  const faces = [...player.querySelectorAll(".face")].map((element) => ({
    element,
    pose: createDrawing(element.querySelector(".drawing"), clips.flatMap(({ tracks }) => tracks)),
    traces: [...element.querySelectorAll(".trace svg")],
    status: element.querySelector(".note"),
  }));
  const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
  let clip;
  let wanted = !reducedMotion.matches;
  let onScreen = false;
  let request;

  function show(frame) {
    const time = `${((clip.start + frame) / fps).toFixed(2)} s`;
    const state = `${time}, ${clip.speaking[frame] ? "speaking" : "silent"}`;
    scrubber.value = frame;
    scrubber.setAttribute("aria-valuetext", state);
    clock.textContent = state;
    faces.forEach(({ element, pose, traces, status }, source) => {
      const track = clip.tracks[source];
      const values = Object.entries(track ?? {})
        .map(([channel, series]) => [channel, series[frame]])
        .filter(([, value]) => Number.isFinite(value));
      pose(Object.fromEntries(values));
      traces.forEach((trace) => trace.lastChild.setAttribute("transform", `translate(${frame})`));
      element.classList.toggle("absent", !values.length);
      status.textContent = values.length ? "" : track ? "no data in this frame" : "no track for this clip";
    });
  }

  // Motion runs only while it is wanted and can be seen.
  function update() {
    cancelAnimationFrame(request);
    button.textContent = wanted ? "Pause" : "Play";
    if (!wanted || !onScreen) return;
    const first = Number(scrubber.value);
    let start;
    const step = (now) => {
      start ??= now;
      const frame = (first + Math.floor(((now - start) * fps) / 1000)) % clip.speaking.length;
      if (frame !== Number(scrubber.value)) show(frame);
      request = requestAnimationFrame(step);
    };
    request = requestAnimationFrame(step);
  }

  function want(playing) {
    wanted = playing;
    update();
  }

  function load() {
    clip = clips[choice.selectedIndex];
    scrubber.max = clip.speaking.length - 1;
    speech.setAttribute("viewBox", `0 0 ${clip.speaking.length} 1`);
    speech.firstElementChild.setAttribute("d", clip.speaking.map((on, x) => (on ? `M${x} 0h1v1h-1z` : "")).join(""));
    faces.forEach(({ traces }, source) => traces.forEach((trace, place) => {
      const series = clip.tracks[source]?.[`trace${place}`] ?? [];
      trace.setAttribute("viewBox", `0 -0.1 ${clip.speaking.length} 1.2`);
      trace.firstChild.setAttribute("d", series.map((y, x) => `${x ? "L" : "M"}${x} ${1 - y}`).join(""));
    }));
    // Open where the difference shows, or else within the speech. This frame is all that print and reduced motion show.
    const spoken = clip.speaking.flatMap((on, frame) => (on ? [frame] : []));
    show(clip.opens_at ?? spoken[spoken.length >> 2] ?? 0);
    update();
  }

  choice.addEventListener("change", load);
  button.addEventListener("click", () => want(!wanted));
  scrubber.addEventListener("input", () => {
    want(false);
    show(Number(scrubber.value));
  });
  reducedMotion.addEventListener("change", () => want(wanted && !reducedMotion.matches));
  new IntersectionObserver((entries) => {
    onScreen = entries.at(-1).isIntersecting;
    update();
  }).observe(player);
  load();
}
