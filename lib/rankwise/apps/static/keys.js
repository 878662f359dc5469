// JupyterLab takes a key that is pressed on a menu or a button for one of its commands, such as "cut the cell".
document.addEventListener("focusin", ({ target }) => {
  if (target.closest(".rankwise-workspace")) target.setAttribute("data-lm-suppress-shortcuts", "true");
});

export default {};
