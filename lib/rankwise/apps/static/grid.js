// The browser's half of Grid. A row's controls are made once, so an update never moves the focus.
function render({ model, el }) {
  el.classList.add("rankwise-grid", "tex2jax_ignore", "mathjax_ignore");
  el.innerHTML = "<table><thead><tr></tr></thead><tbody></tbody></table>";
  const [head, body] = [el.querySelector("tr"), el.querySelector("tbody")];
  const add = (parent, tag, text = "") =>
    parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
  const headings = Object.keys(model.get("headings"));
  for (const heading of headings) add(head, "th", heading);
  const made = new Map();

  function makeRow(name) {
    const row = document.createElement("tr");
    add(row, "th", name).scope = "row";
    for (const heading of headings.slice(1)) {
      const control = add(add(row, "td"), model.get("headings")[heading] ? "select" : "input");
      control.ariaLabel = `${heading}: ${name}`;
      control.oninput = () => (control.isTyping = true);
      control.onchange = () => {
        if (control.isTyping || control.options) model.send([name, heading, control.value.trim()]);
        control.isTyping = false;
      };
      control.onkeydown = ({ key }) => {
        if (key === "Enter" && control.isTyping) control.onchange();
      };
    }
    return row;
  }

  function fill(control, value, menu) {
    control.hidden = value === null;
    if (menu) {
      const options = menu.some(([, offered]) => offered === (value ?? "")) ? menu : [...menu, [value, value]];
      if (control.offers !== JSON.stringify(options))
        control.replaceChildren(...options.map(([label, offered]) => new Option(label, offered)));
      control.offers = JSON.stringify(options);
    }
    if (!control.isTyping) control.value = value ?? "";
  }

  function show() {
    const [rows, menus] = [model.get("rows"), Object.values(model.get("headings"))];
    const names = new Set(rows.map(([name]) => name));
    for (const [name, row] of made) if (!names.has(name)) made.delete(name), row.remove();
    rows.forEach(([name, ...values], at) => {
      if (!made.has(name)) made.set(name, makeRow(name));
      const row = made.get(name);
      if (body.children[at] !== row) body.insertBefore(row, body.children[at]);
      values.forEach((value, cell) => fill(row.cells[cell + 1].firstChild, value, menus[cell + 1]));
    });
    el.hidden = !rows.length;
  }

  for (const event of ["change:rows", "change:headings", "msg:custom"]) model.on(event, show);
  show();
}

export default { render };
