// Conveniences only: every page works without this file.

for (const button of navigator.clipboard ? document.querySelectorAll(".copyable button") : []) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.previousElementSibling.textContent);
    button.textContent = button.dataset.copied;
  });
}

document.querySelector(".side nav [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });

document.querySelector("form.deferred")?.requestSubmit();

const openMenus = () => document.querySelectorAll("details.menu[open]");

document.addEventListener("click", ({ target }) => {
  for (const menu of openMenus()) menu.open = menu.contains(target);
});

// "/" goes to the search, "j" and "k" walk a list, and Escape closes a menu. No key answers a request.
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    for (const menu of openMenus()) {
      menu.open = false;
      menu.querySelector("summary").focus();
    }
  }
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, textarea, select")) return;
  const rows = [...document.querySelectorAll("a.whole")];
  const place = rows.indexOf(document.activeElement);
  const search = document.querySelector("[role=search] input:not([type=hidden])");
  const next = { "/": search, j: rows[place + 1], k: rows[place - 1] }[event.key];
  if (next) {
    event.preventDefault();
    next.focus();
  }
});
