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

function render({ model, el }) {
  const wizard = () => el.closest(".ci-wizard");
  // Otherwise an `x` typed on a list would cut the notebook's cell.
  const guard = (event) => {
    if (wizard()?.contains(event.target)) wizard().dataset.lmSuppressShortcuts = "true";
  };
  document.addEventListener("focusin", guard);

  model.on("msg:custom", (message) => {
    if (!message.focus || !wizard()) return;
    const heading = wizard().querySelector(".ci-heading");
    heading.tabIndex = -1;
    heading.focus({ preventScroll: true });
    wizard().querySelector(".ci-steps").scrollIntoView({ block: "nearest" });
  });
  return () => document.removeEventListener("focusin", guard);
}

export default { initialize, render };
