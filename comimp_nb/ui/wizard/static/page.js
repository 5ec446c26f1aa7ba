function initialize({ model }) {
  model.on("msg:custom", (message, buffers) => {
    if (!message.download) return;
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob(buffers));
    link.download = message.download;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  });
}

function focus(element) {
  element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

function render({ model, el }) {
  const wizard = () => el.closest(".ci-wizard");
  let trail = []; // the focused control and its ancestors

  // When a redraw takes the focused control away, the keyboard carries on from nearby.
  const redraws = new MutationObserver(() => {
    if (trail[0]?.isConnected !== false || document.activeElement !== document.body) return;
    focus(trail.find((element) => element.isConnected));
  });

  function follow(event) {
    trail = wizard()?.contains(event.target) ? event.composedPath() : [];
    if (trail.length) redraws.observe(wizard(), { childList: true, subtree: true });
  }

  function claim(event) {
    if (!wizard()?.contains(event.target)) return;
    // Plain keys are ours: in the notebook, an `x` typed on a list would cut the cell.
    const plain = !(event.ctrlKey || event.metaKey || event.key === "Escape");
    event.target.toggleAttribute("data-lm-suppress-shortcuts", plain);
    // Stock radio buttons have no name, and the arrow keys need one to stay in their group.
    const radios = event.target.closest(".widget-radio")?.querySelectorAll("input") ?? [];
    const name = `ci-${Math.random()}`;
    for (const radio of radios) radio.name ||= name;
  }

  const shown = new AbortController();
  window.addEventListener("focusin", follow, { signal: shown.signal });
  window.addEventListener("keydown", claim, { signal: shown.signal, capture: true });
  model.on("msg:custom", (message) => {
    if (!message.focus || !wizard()) return;
    focus(wizard().querySelector(".ci-heading"));
    wizard().querySelector(".ci-steps").scrollIntoView({ block: "nearest" });
  });
  return () => {
    shown.abort();
    redraws.disconnect();
  };
}

export default { initialize, render };
