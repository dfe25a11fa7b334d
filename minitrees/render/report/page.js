// Pan, zoom and colour for the predicate graph. Without this, the page shows all of it, still.
for (const figure of document.querySelectorAll("figure.graph")) {
  const svg = figure.querySelector(".view > svg");
  const view = svg.viewBox.baseVal;
  const whole = { x: view.x, y: view.y, width: view.width, height: view.height };
  const fit = () => Object.assign(view, whole);
  const pointAt = (event) =>
    new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());

  const zoom = (factor, around = { x: view.x + view.width / 2, y: view.y + view.height / 2 }) => {
    const width = Math.min(whole.width, Math.max(whole.width / 30, view.width / factor));
    const scale = width / view.width;
    view.x = around.x + (view.x - around.x) * scale;
    view.y = around.y + (view.y - around.y) * scale;
    view.width = width;
    view.height *= scale;
  };
  const actions = { in: () => zoom(1.5), out: () => zoom(1 / 1.5), reset: fit };
  for (const button of figure.querySelectorAll("button")) {
    button.addEventListener("click", actions[button.dataset.zoom]);
  }
  svg.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return; // the plain wheel scrolls the page
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 300), pointAt(event));
  }, { passive: false });

  let grabbed = null;
  svg.addEventListener("pointerdown", (event) => {
    grabbed = pointAt(event);
    svg.setPointerCapture(event.pointerId);
  });
  svg.addEventListener("pointermove", (event) => {
    if (!grabbed) return;
    const point = pointAt(event);
    view.x += grabbed.x - point.x;
    view.y += grabbed.y - point.y;
  });
  svg.addEventListener("lostpointercapture", () => (grabbed = null));

  figure.querySelector("select").addEventListener("change", ({ target }) => {
    for (const node of svg.querySelectorAll(".node")) {
      node.querySelector("rect").setAttribute("fill", node.getAttribute(`data-fill-${target.value}`));
    }
    for (const legend of svg.querySelectorAll(".legend")) {
      legend.setAttribute("display", legend.dataset.color === target.value ? "inline" : "none");
    }
  });

  addEventListener("beforeprint", fit);
  figure.classList.add("live");
  figure.querySelector(".controls").hidden = false;
}
