// Choosing, pasting and recording files in the composer.
const [composer, picker, attach, record, shelf] =
  ["composer", "picker", "attach", "record", "chosen"].map((id) => document.getElementById(id));
const field = composer.querySelector("textarea");
const chosen = new Set();

function choose(files) {
  for (const file of files) {
    const chip = Object.assign(document.createElement("button"), { textContent: `📎 ${file.name} ✕` });
    chip.onclick = () => {
      chosen.delete(file);
      chip.remove();
    };
    chosen.add(file);
    shelf.append(chip);
  }
  field.focus();
}

export function takeChosen() {
  const files = [...chosen];
  chosen.clear();
  shelf.replaceChildren();
  return files;
}

// Reads the file now, since to fetch a file that has gone looks like a lost connection.
// The function returned makes one attempt: true once Ivy has the file, or has refused it.
export async function uploader(file, details) {
  const query = new URLSearchParams({ name: file.name, size: file.size, ...details });
  const body = file.size > composer.dataset.largestFile ? "" : new Blob([await file.arrayBuffer()], { type: file.type });
  return async () => {
    const response = await fetch(`api/upload?${query}`, { method: "POST", body }).catch(() => null);
    return Boolean(response) && response.status < 500 && response.status !== 401;
  };
}

export function onRecorded(send) {
  let recorder;
  let asking = false;
  record.hidden = !navigator.mediaDevices;
  record.onclick = async () => {
    if (recorder?.state === "recording") return recorder.stop();
    if (asking) return; // A second recorder would leave the first with nothing to stop it.
    asking = true;
    const microphone = await navigator.mediaDevices.getUserMedia({ audio: true }).catch(() => null);
    asking = false;
    if (!microphone) return alert(composer.dataset.noMicrophone);
    recorder = new MediaRecorder(microphone);
    recorder.onstart = () => record.setAttribute("aria-pressed", "true");
    recorder.ondataavailable = ({ data }) => {
      record.setAttribute("aria-pressed", "false");
      for (const track of microphone.getTracks()) track.stop();
      const extension = data.type.match(/\/(\w+)/)?.[1] ?? "webm";
      send(new File([data], `voice.${extension}`, { type: data.type }));
    };
    recorder.start();
  };
}

attach.onclick = () => picker.click();
picker.onchange = () => {
  choose(picker.files);
  picker.value = "";
};
field.onpaste = ({ clipboardData }) => choose(clipboardData.files);
