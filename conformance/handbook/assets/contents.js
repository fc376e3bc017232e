// The contents scroll by themselves, and should start at the family that is open.
addEventListener("DOMContentLoaded", () => {
  const contents = document.querySelector(".contents");
  const open = contents.querySelector("[aria-current]");
  if (open) contents.scrollTop = open.offsetTop - contents.clientHeight / 2;
});
