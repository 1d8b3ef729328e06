// The live view, and an upload that is sent as soon as it is chosen.
const upload = document.getElementById("upload");
const preview = document.getElementById("preview");

upload.addEventListener("change", () => {
  if (upload.files[0]?.size > Number(upload.dataset.limit)) {
    const problem = document.getElementById("problem");
    [problem.textContent, problem.hidden] = [upload.dataset.over, false];
  } else if (upload.files.length) {
    upload.form.requestSubmit();
  }
});

addEventListener("submit", () => (document.getElementById("saving").textContent = "One moment…"));

async function showFrame() {
  const response = await fetch("/camera.jpg");
  if (!response.ok) throw new Error(await response.text());
  const frame = await createImageBitmap(await response.blob());
  [preview.width, preview.height] = [frame.width, frame.height];
  preview.getContext("bitmaprenderer").transferFromImageBitmap(frame);
}

// A frozen picture would pass for a live one, so any fault takes the picture's place.
while (preview) {
  const state = document.getElementById("camera-state");
  const fault = await showFrame().catch((error) => error.message);
  [preview.hidden, state.hidden] = [Boolean(fault), !fault];
  if (fault && state.textContent !== fault) state.textContent = fault;
  await new Promise((resume) => setTimeout(resume, fault ? 2000 : 30));
  await new Promise(requestAnimationFrame);
}
