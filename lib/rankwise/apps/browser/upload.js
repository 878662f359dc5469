// The browser's half of fields.Upload. Each piece of a file waits for the kernel's answer to the last.
const PIECE = 4e6;

export default () => {
  let send;
  return {
    // An upload belongs to the model, so it goes on when its button leaves the screen.
    initialize({ model }) {
      let answered;
      model.on("msg:custom", (answer) => answered?.(answer));
      send = async (file) => {
        for (let start = 0, more = true; more; start += PIECE) {
          const content = await file.slice(start, start + PIECE).arrayBuffer();
          const answer = new Promise((resolve) => (answered = resolve));
          model.send({ name: file.name, start, size: file.size }, undefined, [content]);
          ({ more } = await answer);
        }
      };
    },

    render({ model, el }) {
      el.innerHTML = `<button class="jupyter-button">Upload</button><input type="file" hidden>
        <span role="status"></span>`;
      const [button, input, status] = el.children;
      button.ariaLabel = `Upload: ${model.get("label")}`;
      button.onclick = () => input.click();
      input.onchange = async () => {
        input.disabled = true;
        await send(input.files[0]).catch((error) => (status.textContent = error.message));
        input.disabled = false;
        input.value = "";
      };
      const show = () => (status.textContent = model.get("progress"));
      model.on("change:progress", show);
      show();
    },
  };
};
