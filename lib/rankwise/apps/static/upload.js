// The browser's half of Upload. Each piece of a file waits for the kernel's answer to the last.
const PIECE = 4e6;

export default () => {
  // An upload belongs to the model, so it goes on when its button leaves the screen.
  const status = Object.assign(document.createElement("span"), { role: "status" });
  const input = Object.assign(document.createElement("input"), { type: "file", hidden: true });

  function initialize({ model }) {
    let answered;
    model.on("msg:custom", (error) => answered?.(error));

    async function send(file) {
      for (let start = 0, last = false; !last; start += PIECE) {
        status.textContent = `Uploading ${file.name}: ${Math.round((100 * start) / (file.size || 1))} %`;
        const content = await file.slice(start, start + PIECE).arrayBuffer();
        const answer = new Promise((resolve) => (answered = resolve));
        last = start + PIECE >= file.size;
        model.send({ name: file.name, start, last }, undefined, [content]);
        if (await answer) throw new Error(await answer);
      }
    }

    input.onchange = async () => {
      const [file] = input.files;
      input.disabled = true;
      status.textContent = await send(file).then(
        () => "",
        (error) => `${file.name} was not uploaded: ${error.message}`,
      );
      input.disabled = false;
      input.value = "";
    };
  }

  function render({ model, el }) {
    const button = Object.assign(document.createElement("button"), {
      className: "jupyter-button",
      textContent: "Upload",
      ariaLabel: `Upload: ${model.get("label")}`,
      onclick: () => input.click(),
    });
    el.append(button, input, status);
  }

  return { initialize, render };
};
