// The browser's half of upload.py. Each piece waits for the kernel's answer to the last.
const PIECE = 4e6;
const MOST = 5e9; // the largest table that rankwise reads

function render({ model, el }) {
  el.innerHTML = `<button class="jupyter-button" style="width:auto;height:28px;margin:2px"></button>
    <input type="file" hidden> <span role="status"></span>`;
  const [button, input, status] = el.children;
  button.textContent = model.get("label");
  button.onclick = () => input.click();

  async function send(file) {
    if (!file.size || file.size > MOST) throw new Error(file.size ? "it is over 5 GB" : "it is empty");
    for (let at = 0; at < file.size; at += PIECE) {
      status.textContent = `Uploading ${file.name}: ${Math.round((100 * at) / file.size)} %`;
      const content = await file.slice(at, at + PIECE).arrayBuffer();
      const answer = await new Promise((resolve) => {
        model.on("msg:custom", resolve);
        model.send({ name: file.name, first: at == 0, last: at + PIECE >= file.size }, undefined, [content]);
      });
      if (answer.error) throw new Error(answer.error);
    }
  }

  input.onchange = async () => {
    const [file] = input.files;
    button.disabled = true;
    await send(file).then(
      () => (status.textContent = ""),
      (error) => (status.textContent = `${file.name} was not uploaded: ${error.message}`),
    );
    button.disabled = false;
    input.value = "";
  };
}

export default { render };
