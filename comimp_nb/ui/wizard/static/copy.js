// Browsers open the clipboard only during a click, so this cannot wait for the kernel.
function render({ model, el }) {
  const button = document.createElement("button");
  button.className = "jupyter-button";
  button.textContent = "Copy";
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(model.get("text"));
      button.textContent = "Copied";
    } catch {
      button.textContent = "Select the code to copy it";
    }
  });
  model.on("change:text", () => (button.textContent = "Copy"));
  el.append(button);
}

export default { render };
