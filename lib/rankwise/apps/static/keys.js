// JupyterLab takes a key that is pressed on a menu or a button for one of its commands, such as "cut the cell".
document.addEventListener("focusin", ({ target }) =>
  target.closest(".rankwise-workspace")?.setAttribute("data-lm-suppress-shortcuts", "true"),
);

export default {};
