// Leads a tab to its own page when the forge has finished another tab's sign-in in it.
// Gitea does so: after its password form it goes on with whichever sign-in came last.

const shelf = "sign-in";
const begun = sessionStorage.getItem(shelf);
sessionStorage.removeItem(shelf);
for (const offer of document.querySelectorAll("[data-signin]")) {
  offer.addEventListener("click", () => sessionStorage.setItem(shelf, offer.href));
}

const finished = new URLSearchParams(location.hash.slice(1)).get("signed-in-for");
if (finished !== null) {
  history.replaceState(null, "", location.pathname + location.search);
  // The forge knows the person now, so this asks nothing.
  if (begun && new URL(begun).searchParams.get("next") !== finished) location.replace(begun);
}
