// Served only by the preview, whose server answers once there is a newer build.
const shown = document.currentScript.dataset.version;
(async () => {
  for (;;) {
    try {
      if ((await (await fetch(`/version?${shown}`)).text()) !== shown) return location.reload();
    } catch {
      await new Promise((resume) => setTimeout(resume, 1000));
    }
  }
})();
