// Sends each file in pieces, waiting for the kernel to take one before sending the next.
const PIECE = 2 ** 21;
const megabytes = (bytes) => `${Math.ceil(bytes / 2 ** 20).toLocaleString("en")} MB`;

function render({ model, el }) {
  el.innerHTML = `
    <label class="ci-drop"><input type="file" multiple><span></span></label>
    <p role="status"></p>`;
  const [input, caption, status] = ["input", "span", "p"].map((tag) => el.querySelector(tag));
  caption.textContent = model.get("label");

  function say(text, bad = false) {
    status.textContent = text;
    status.className = bad ? "ci-error" : "ci-muted";
  }

  async function send(file) {
    for (let start = 0; start === 0 || start < file.size; start += PIECE) {
      say(`Uploading ${file.name}: ${Math.round((100 * start) / (file.size || 1))}%`);
      const piece = await file.slice(start, start + PIECE).arrayBuffer();
      const message = { name: file.name, first: start === 0, last: start + PIECE >= file.size };
      await new Promise((resolve) => {
        const taken = () => {
          model.off("msg:custom", taken);
          resolve();
        };
        model.on("msg:custom", taken);
        model.send(message, undefined, [piece]);
      });
    }
  }

  input.addEventListener("change", async () => {
    const problems = [];
    input.disabled = true;
    for (const file of [...input.files]) {
      if (file.size > model.get("limit")) {
        problems.push(
          `${file.name} is too large to upload (${megabytes(file.size)}; the limit is ` +
            `${megabytes(model.get("limit"))}). Copy it beside the notebook and pick it under Files.`,
        );
      } else {
        await send(file).catch(() => problems.push(`The browser could not read ${file.name}.`));
      }
    }
    input.value = "";
    input.disabled = false;
    say(problems.join("\n"), problems.length > 0);
  });
  // JupyterLab cancels drops on its own page; the input beneath the pointer should get them.
  for (const type of ["dragenter", "dragover", "drop"]) {
    input.addEventListener(type, (event) => event.stopPropagation());
  }
}

export default { render };
